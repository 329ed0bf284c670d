"""Telling how to get what an extra brings."""

PACKAGES = {
    "gpu": '"onnxruntime-gpu[cuda,cudnn]>=1.27"',
    "jxl": '"pillow-jxl-plugin>=1.3.8"',
    "ocr": '"rapidocr>=3.10"',
    "parquet": '"pyarrow>=17"',
    "ray": '"botocore>=1.36" "ray[data]>=2.61"',
    "s3": '"botocore>=1.36"',
}


def needs_extra(what: str, extra: str) -> str:
    """It names the packages, since Intently is on no index and may have been installed without a clone."""
    return f'{what} needs an extra: pip install {PACKAGES[extra]} (or, in a clone, pip install ".[{extra}]")'
