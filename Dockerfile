# UNTESTED as an image: it has never been built. Its commands have been run by hand. See docs/installing.md.
FROM python:3.13-slim

# Such as --build-arg EXTRAS=ocr,parquet
ARG EXTRAS=""
RUN --mount=target=/source pip install --no-cache-dir --only-binary :all: "/source${EXTRAS:+[$EXTRAS]}"
RUN useradd --create-home --uid 1000 intently && install -d -o intently -g intently /index /cache

USER intently
ENV INTENTLY_INDEX=/index INTENTLY_CACHE=/cache/intently HF_HOME=/cache/huggingface
VOLUME ["/index", "/cache"]
EXPOSE 8420
# As at Ctrl-C, the work so far is saved.
STOPSIGNAL SIGINT
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8420/health')"]

# On this address, the server shows nothing to anyone without its token.
ENTRYPOINT ["intently"]
CMD ["serve", "/photos", "--host", "0.0.0.0", "--port", "8420"]
