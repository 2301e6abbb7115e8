import json
import os
import shlex
import shutil
import signal
import socket
import stat
from pathlib import Path
from urllib.parse import unquote

from redis import Redis

from forage.services import Service
from tests.stack import Stack, eventually, forage


def is_alive(pid):
    try:
        os.kill(pid, 0)
        # In a container, nothing may be there to reap an orphan.
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return True


def first_hit(stack, *arguments):
    return Path(json.loads(stack.forage("search", "--json", *arguments).stdout)["hits"][0]["id"]).name


def socket_folder(stack):
    return Path(unquote(stack.runtime.redis_urls["redis"].removeprefix("unix://"))).parent


def test_a_folder_is_served_through_crashes_and_restarts(tmp_path, photos):
    folder = tmp_path / "My Pictures"
    folder.mkdir()
    shutil.copy(photos / "chelsea.png", folder / "IMG_0001.png")
    shutil.copy(photos / "rocket.jpg", folder / "IMG_0002.jpg")
    # Too long for a socket's path, and awkward in a URL and in a Redis option.
    data = tmp_path / f'data #1 "50%" {"long" * 20}'

    with Stack(data, command=["serve", folder]) as stack:
        eventually(lambda: "Indexed 2 files" in stack.log)
        assert first_hit(stack, "a", "cat") == "IMG_0001.png"

        assert stack.url in stack.log
        assert stack.key not in stack.log
        assert stack.forage("key").stdout == f"{stack.key}\n"
        for service in Service:
            assert "python_info" in stack.metrics(service)

        durable, sessions = (Redis.from_url(stack.runtime.redis_urls[n]) for n in ("redis", "session-redis"))
        assert durable.config_get("port", "appendonly", "appendfsync", "maxmemory-policy") == {
            "port": "0",
            "appendonly": "yes",
            "appendfsync": "always",
            "maxmemory-policy": "noeviction",
        }
        assert sessions.config_get("port", "appendonly", "save", "maxmemory-policy") == {
            "port": "0",
            "appendonly": "no",
            "save": "",
            "maxmemory-policy": "volatile-lru",
        }
        sockets = socket_folder(stack)
        assert stat.S_IMODE(sockets.stat().st_mode) == 0o700

        second = forage("serve", "--data", data, "--port", 0)
        assert second.returncode == 1
        assert f"already running on {data} at {stack.url}" in second.stderr

        for name in ("redis", "gateway"):
            stack.crash(name)
            assert f"{name} was killed by signal 9; restarting" in stack.log
        assert first_hit(stack, "a", "rocket") == "IMG_0002.jpg"

        pids = stack.runtime.pids.values()
        os.kill(stack.pid("patches"), signal.SIGSTOP)
        stack.stop(signal.SIGKILL)
        eventually(lambda: not any(map(is_alive, pids)), 10)
        assert not sockets.exists()

        (folder / "IMG_0002.jpg").unlink()
        shutil.copy(photos / "coffee.png", folder / "IMG_0003.png")
        stack.start()
        eventually(lambda: "Indexed 1 file into default; 1 unchanged, 1 removed, 0 failed." in stack.log)
        assert first_hit(stack, "espresso") == "IMG_0003.png"

        pids = stack.runtime.pids.values()
        assert stack.stop(signal.SIGINT) == 0
        assert not any(map(is_alive, pids))
        assert stack.log.endswith("Stopping.\n")


def test_the_demo_finds_what_it_suggests_and_keeps_to_itself(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as users_redis:
        # Without a Redis on PATH, the one from the wheel serves.
        env = {"FORAGE_REDIS_URL": f"redis://127.0.0.1:{users_redis.getsockname()[1]}", "PATH": "/bin/none"}
        with Stack(tmp_path, env, command=["demo"]) as stack:
            eventually(lambda: "--interactive" in stack.log)
            assert "0 failed" in stack.log
            assert "valkey_version" in Redis.from_url(stack.runtime.redis_urls["redis"]).info()
            suggested = [shlex.split(line)[5:] for line in stack.log.splitlines() if line.startswith("Try:")]
            found = [first_hit(stack, *arguments) for arguments in suggested[:-1]]
            assert f"--data {tmp_path / 'demo'}" in stack.forage("index", tmp_path).stderr
    assert found[0] == "chelsea.jpg"
    assert "coffee" in found[1]
    assert found[2:4] == ["honey-bees.md", "astronaut.jpg"]
    assert found[4] in ("grass.jpg", "brick.jpg")
    assert {path.name for path in tmp_path.iterdir()} == {"demo", "serve.log"}
