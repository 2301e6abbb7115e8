import pytest

from tests.deploy.cluster import Cluster


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as stopped:
        yield stopped.start()
