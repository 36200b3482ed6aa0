"""Saving an example's figure."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from edgekit import files


def save(figure: Figure, path: Path) -> None:
    image = io.BytesIO()
    figure.savefig(image, dpi=110, metadata={"Description": files.SIGNATURE})
    files.write_file(path, image.getvalue())
    print(f"Drew {path}")
