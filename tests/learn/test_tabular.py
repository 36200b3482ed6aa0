import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgekit.errors import InputError
from edgekit.learn.tabular import read_table


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tabular") / "vectors.csv"

    def read(data, *columns, **options):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_table(path, columns, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n1234.5,4e-1",
        "\ufeffa,b\r\n1.5,-2\r\n1234.5,0.4\r\n",
        "a,b\r1.5,-2\r1234.5,0.4\r",
        "Run 7, 2024;\n;\na;b\n1,5;-2\n\n1.234,5;0,4\n;\n",
        'sep=,\n"a","b"\n"1.5","\N{MINUS SIGN}2"\n"1,234.5","0.4"\n',
        "Sensor,7\na,b,\n1.5, -2,\n1234.5, 0.4,\n",
        "# logged\n  1.5   -2\n1234.5  0.4\n",
        b"\xb0C\t\xb5T\n1.5\t-2\n1234.5\t0.4\n",
    ],
)
def test_every_spelling_gives_the_same_vectors(read, text):
    assert read(text).values.tolist() == [[1.5, -2], [1234.5, 0.4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;b\n1,234;5\n", "--decimal"),
        ("t\n1,5\n2,25\n", "--decimal"),
        ("1,05\n2,25\n", "--decimal"),
        ("0,1,2\n5,6,7\n", "--header-rows"),
        (",a,b\n0,5,6\n1,7,8\n", "--columns"),
        ("1,oops\n3,4\n", "'oops' on line 1"),
        ("a,b\n#DIV/0!,2\n3,4\n", "'#DIV/0!' on line 2"),
        ("a,b\n1,2\n3,\n", "value 2 of line 3"),
        ("a\ninf\n2\n", "line 2"),
        ("1.5,2\n3,4,5\n", "line 2 has 3 cells"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("1,2".encode("utf-16"), "UTF-8"),
        (b"\x93NUMPY broken", "damaged"),
    ],
)
def test_doubt_and_damage_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_doubt(read):
    assert read("t\n1,5\n", decimal=",").values.tolist() == [[1.5]]
    assert read("1,234;5\n", decimal=".").values.tolist() == [[1234, 5]]
    assert read("0,1,2\n5,6,7\n", header_rows=1).values.tolist() == [[5, 6, 7]]
    assert read("when,A,b\n12:00,5,6\n", "b", "2").values.tolist() == [[6, 5]]
    assert read("b,a\n1,2\n", usual=("a", "b")).values.tolist() == [[2, 1]]
    assert np.isnan(read("a,b\n1,\nNaN,2\n", complete=False).values).tolist() == [
        [False, True],
        [True, False],
    ]


@given(st.lists(st.text('01.,;"\t -e#a\n\r', max_size=12), max_size=6))
def test_any_text_gives_finite_vectors_or_a_message(read, lines):
    try:
        values = read("\n".join(lines)).values
    except InputError:
        return
    assert values.size
    assert np.isfinite(values).all()
