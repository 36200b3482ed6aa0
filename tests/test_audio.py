import io

import numpy as np
import pytest
import soundfile
import soxr

from edgekit import audio
from edgekit.errors import InputError

CONTAINERS = [
    *[("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")],
    ("WAVEX", "PCM_24"),
    ("RF64", "PCM_16"),
    ("AIFF", "PCM_16"),
    ("FLAC", "PCM_16"),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


@pytest.fixture(scope="module")
def speech(clip):
    return audio.read(clip, 16000) / 32768


def encode(samples, rate, format="WAV", subtype="PCM_16"):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=format, subtype=subtype)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(data):
        (tmp_path / "clip").write_bytes(data)
        return tmp_path / "clip"

    return save


@pytest.mark.parametrize(("format", "subtype"), CONTAINERS)
def test_every_container_gives_the_same_decision(small_model, speech, saved, format, subtype):
    path = saved(encode(soxr.resample(speech, 16000, 48000), 48000, format, subtype))
    assert small_model().identify_file(path).label == "ada"


@pytest.mark.parametrize("rate", [22050, 44100, 96000])
def test_any_rate_gives_nearly_the_same_scores(small_model, speech, clip, saved, rate):
    result = small_model().identify_file(saved(encode(soxr.resample(speech, 16000, rate), rate)))
    assert result.scores == pytest.approx(small_model().identify_file(clip).scores, abs=0.5)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, 1, 0)])
def test_channels_mix_to_the_same_samples(speech, saved, gains):
    mixed = audio.read(saved(encode(np.outer(speech, gains), 16000, subtype="FLOAT")), 16000)
    assert np.array_equal(mixed, speech * 32768)


@pytest.mark.parametrize(
    ("riff", "data"), [(0, 0), (36, 0), (0xFFFFFFFF, 0xFFFFFFFF), (0x7FFFF024, 0x7FFFF000)]
)
def test_a_streamed_header_is_read_to_the_end(speech, saved, riff, data):
    wav = encode(speech, 16000)
    streamed = wav[:4] + riff.to_bytes(4, "little") + wav[8:40] + data.to_bytes(4, "little") + wav[44:]
    assert np.array_equal(audio.read(saved(streamed), 16000), audio.read(saved(wav), 16000))


def test_extra_chunks_are_not_heard(speech, saved):
    wav, chunk = encode(speech, 16000), b"JUNK\x06\0\0\0abcdef"
    body = wav[8:36] + chunk + wav[36:] + chunk
    padded = b"RIFF" + len(body).to_bytes(4, "little") + body
    assert np.array_equal(audio.read(saved(padded), 16000), audio.read(saved(wav), 16000))


@pytest.mark.parametrize(("format", "subtype"), [CONTAINERS[1], *CONTAINERS[7:]])
def test_a_truncated_file_is_reported(speech, saved, format, subtype):
    data = encode(speech, 16000, format, subtype)
    with pytest.raises(InputError, match="truncated"):
        audio.read(saved(data[: len(data) * 2 // 3]), 16000)


def test_a_long_mp3_has_no_seams(speech, saved):
    path = saved(encode(np.tile(speech, 8), 16000, "MP3", "MPEG_LAYER_III"))
    assert np.abs(audio.read(path, 16000) - 32768 * soundfile.read(path)[0]).max() < 1


def test_an_mp3_that_does_not_say_its_length_is_never_read_in_part(speech, saved):
    noisy_start = np.concatenate([np.random.default_rng(0).normal(0, 0.3, 8000), np.zeros(160000), speech])
    data = encode(noisy_start, 16000, "MP3", "MPEG_LAYER_III")
    untagged = data[data.index(data[:2], data.index(b"Xing") + 150) :]
    with pytest.raises(InputError, match="misstates its length"):
        audio.read(saved(untagged), 16000)


def test_loud_floats_clip_and_do_not_wrap(saved):
    assert audio.read(saved(encode([2.0, -2.0, 0.5], 16000, subtype="FLOAT")), 16000).tolist() == [
        32767,
        -32768,
        16384,
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a transcript", "not audio"),
        (b"\0\0\0\x1cftypM4A \0\0\0\0", "ffmpeg -i"),
        (encode([0.1, np.nan], 16000, subtype="FLOAT"), "not numbers"),
        (encode([100.0, -20000.0], 16000, subtype="FLOAT"), "far beyond"),
        (b"".join(encode(np.zeros(9000), 16000, "OGG", "VORBIS") for _ in range(2)), "several Ogg streams"),
        (encode(np.zeros(90000), 1), "longer than 24 hours"),
    ],
    ids=["empty", "text", "m4a", "nan", "unscaled", "chained", "endless"],
)
def test_what_cannot_be_read_is_named(saved, data, message):
    with pytest.raises(InputError, match=message):
        audio.read(saved(data), 16000)


@pytest.mark.parametrize("saved_at", [8000, 16000, 44100])
def test_telephone_audio_against_a_wideband_model_names_the_recipe(small_model, speech, saved, saved_at):
    path = saved(encode(soxr.resample(soxr.resample(speech, 16000, 8000), 8000, saved_at), saved_at))
    with pytest.raises(InputError, match="--recipe telephone"):
        small_model().identify_file(path)
    assert small_model("telephone").identify_file(path).label == "ada"


def test_scipys_files_are_read_or_named(corpus):
    paths = sorted((corpus / "formats").glob("*.wav"))
    refused = set()
    for path in paths:
        try:
            assert len(audio.read(path, audio.header(path).rate)) == soundfile.info(path).frames
        except InputError as error:
            assert path.name in str(error)
            refused.add(path)
    unreadable = ("early-eof", "incomplete", "36bit", "45bit", "53bit", "5S-64bit")
    assert refused == {path for path in paths if any(mark in path.name for mark in unreadable)}
