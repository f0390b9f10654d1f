FROM python:3.11-slim-bookworm

# Noto CJK prints Chinese in reports. LightGBM needs the OpenMP library.
RUN apt-get update \
    && apt-get install -y --no-install-recommends fonts-noto-cjk libgomp1 \
    && rm -rf /var/lib/apt/lists/*

# Name an index that has torch's CPU build, and the image is spared gigabytes of GPU libraries.
ARG PIP_EXTRA_INDEX_URL
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source

ENV MINESAFETY_HOME=/var/lib/minesafety MINESAFETY_FEEDS=/var/lib/minesafety-feeds PYTHONUNBUFFERED=1
# A new volume takes the owner and the mode of the folder that it covers.
RUN useradd --uid 10001 --create-home minesafety \
    && install -d -o minesafety -g minesafety -m 700 $MINESAFETY_HOME $MINESAFETY_FEEDS
USER 10001
WORKDIR /home/minesafety
VOLUME /var/lib/minesafety
EXPOSE 8000

ENTRYPOINT ["minesafety"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
