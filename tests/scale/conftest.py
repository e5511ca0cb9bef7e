import logging
import os
from unittest import mock

import pytest

from tests.scale.servers import HOST, S3_ENVIRONMENT, new_bucket


@pytest.fixture(scope="module")
def endpoint():
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with mock.patch.dict(os.environ, others | S3_ENVIRONMENT, clear=True):
        server = ThreadedMotoServer(HOST, 0, verbose=False)
        server.start()
        yield f"http://{HOST}:{server.get_host_and_port()[1]}"
        server.stop()


@pytest.fixture
def bucket(endpoint):
    return new_bucket(endpoint)


@pytest.fixture
def s3_settings(endpoint):
    return f's3 = {{endpoint = "{endpoint}", region = "us-east-1", retries = 0}}\n'
