"""A PostgreSQL server of the tests' own, in a temporary folder and on a free loopback port."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg
import pytest

PASSWORD = "s3same-0f-the-gradebook"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def programs():
    """The folder of the server's programs. Skip where there is none; CI must have one."""
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := debians[-1] if debians else shutil.which("initdb")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no PostgreSQL server here")
    return Path(initdb).resolve().parent


class Server:
    def __init__(self):
        self._programs, self._numbers, self._user = programs(), count(), {}
        # pytest's folders are closed to other users, and too deep for a socket's name.
        self.folder, self.port = (
            Path(tempfile.mkdtemp(prefix="postgresql-", dir="/tmp")),
            free_port(),
        )
        if os.geteuid() == 0:  # the server refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        (self.folder / "password").write_text(PASSWORD)
        access = "--username", "teacher", "--pwfile", "password", "--auth", "scram-sha-256"
        self._call("initdb", *access, "--encoding", "UTF8", "--no-locale", "--no-sync")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\n"
                f"unix_socket_directories = '{self.folder}'\nfsync = off\n"
            )

    def _call(self, program, *arguments):
        command = [self._programs / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, **self._user)
        assert done.returncode == 0, done.stdout + done.stderr

    def start(self):
        self._call("pg_ctl", "start", "--log", "log")

    def stop(self):
        self._call("pg_ctl", "stop", "--mode", "fast")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def url(self, database):
        return f"postgresql://teacher:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, database, statement):
        with psycopg.connect(self.url(database), autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.description and cursor.fetchall()

    def new_database(self, options=""):
        """Its name."""
        name = f"course{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} {options}")
        return name
