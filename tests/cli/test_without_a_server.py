import json
import os
import socket
import subprocess
import sys

import pytest

from forage.services import Service
from forage.settings import Settings
from forage_cli.indexing.folder import name_words, scan
from forage_cli.serving.ports import claim_ports, port_of
from forage_cli.terminal import json_line, printable
from tests.stack import forage


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "forage_cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"pydantic", "httpx", "numpy", "grpc", "redis", "rich.console"})


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["run", "encoder"], {"FORAGE_THREADS": "many"}, "FORAGE_THREADS is 'many'"),
        (["run", "encoder"], {"FORAGE_ENCODER_ADDRESS": "encoder"}, "should be HOST:PORT"),
        (
            ["serve", "--port", "0"],
            {"FORAGE_REDIS_URL": "localhost"},
            "the Redis that FORAGE_REDIS_URL names",
        ),
        (["search", "dog"], {}, "Start it with `forage serve`"),
        (["search", "dog", "--url", "localhost:7700"], {}, "should be like http://"),
        (["search", "--like", "7", "--box", "10,10,90,90"], {}, "as fractions of the picture"),
        (["search", "--image", "missing.jpg"], {}, "Cannot read missing.jpg: No such file"),
        (["index", "missing"], {}, "There is no file or folder missing"),
        (["key"], {}, "There is no key"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(tmp_path, arguments, env, message):
    done = forage(*arguments, env={"FORAGE_DATA": tmp_path, **env})
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", [["serve"], ["run", "gateway"]])
def test_a_used_port_is_named(tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = forage(*command, env={"FORAGE_DATA": tmp_path, "FORAGE_PORT": port})
    assert done.returncode == 1
    assert f"127.0.0.1:{port}: the port is in use" in done.stderr


def test_stacks_that_start_together_get_different_ports():
    settings = Settings(port=0)
    with claim_ports(settings) as first, claim_ports(settings) as second:
        stacks = [settings.model_copy(update=ports) for ports in (first, second)]
    ports = [port for s in stacks for one in Service for port in (port_of(s, one), s.metrics_port_of(one))]
    assert len(set(ports)) == 4 * len(Service)


def test_ports_that_the_user_set_are_kept():
    with claim_ports(Settings(port=8123, encoder_address="127.0.0.1:8124", metrics_port=8130)) as ports:
        assert ports["port"] == 8123
        assert ports.keys().isdisjoint({"encoder_address", "metrics_port"})


@pytest.mark.parametrize(
    ("stem", "words"),
    [
        ("beach_holiday 2019", "beach holiday 2019"),
        ("GrandmaBirthday", "Grandma Birthday"),
        ("IMG_2041 Lisbon", "2041 Lisbon"),
        ("AB-1001", "AB-1001"),
        ("photosynthesis", "photosynthesis"),
        ("猫", "猫"),
        ("IMG_2041", None),
        ("DSCF0042", None),
        ("PXL_20240131_101500123", None),
        ("1002674143", None),
        ("3f2b8c1e-9d4a-4b7e-8f21-0c5d6e7a8b90", None),
    ],
)
def test_a_file_name_counts_where_a_person_wrote_it(stem, words):
    assert name_words(stem) == words


def test_a_scan_takes_pictures_and_texts_and_survives_odd_entries(tmp_path):
    for name in ("a.JPG", "deep/b.md", "c.pdf", "._a.JPG", ".git/d.txt", "@eaDir/e.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken.png").symlink_to(tmp_path / "nowhere")
    errors = []
    assert [file.path for file in scan(tmp_path, errors.append)] == [
        tmp_path / "a.JPG",
        tmp_path / "deep/b.md",
    ]
    assert [error.filename for error in errors] == [str(tmp_path / "broken.png")]


def test_control_codes_never_reach_the_terminal():
    text = "a\x1b[2J\x9b\u202eb\nc"
    assert printable(text) == "a\ufffd[2J\ufffd\ufffdb c"
    assert json_line(text).isprintable()
    assert json.loads(json_line(text)) == text


@pytest.mark.parametrize(
    ("modules", "needless"),
    [
        ("forage_cli.searching.conversation, forage_cli.indexing.sync", {"grpc", "numpy", "PIL", "redis"}),
        ("forage_gateway.main", {"onnxruntime", "pillow_heif"}),
        (
            "forage_retrieval.main, forage_patches.main, forage_completion.main",
            {"onnxruntime", "qdrant_client"},
        ),
    ],
)
def test_a_process_starts_without_what_it_may_never_need(modules, needless):
    script = f"import sys, {modules}; print(*sys.modules)"

    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not needless.intersection(imported)
