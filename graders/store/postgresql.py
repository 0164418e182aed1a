"""What a PostgreSQL server needs, to behave as an SQLite gradebook does."""

from typing import Any

from nbgrader import api
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, inspect

from graders.errors import ArbresError

# Without these, a server that has frozen or vanished would hold up the receipts.
_TIMEOUTS = {
    "connect_timeout": "3",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "5",
    "keepalives_interval": "5",
    "keepalives_count": "2",
}
_WRITERS_LOCK = int.from_bytes(b"arbres")


def engine(url: URL, settings: dict[str, Any]) -> Engine:
    if "@" in (url.host or "") + (url.database or ""):  # errors would show the password's end
        raise ArbresError("In c.CourseDirectory.db_url, write the @ of the password as %40.")
    url = url.set(query={**_TIMEOUTS, **url.query, "client_encoding": "utf8"})
    made = create_engine(url, **settings)
    event.listen(made, "before_cursor_execute", _replace_nuls, retval=True)
    return made


def _replace_nuls(_: Any, __: Any, statement: str, values: Any, *___: Any) -> tuple[str, Any]:
    """PostgreSQL's texts cannot hold NUL. One in the journal would stop every later import."""

    def replaced(value: Any) -> Any:
        return value.replace("\0", "\ufffd") if isinstance(value, str) else value

    def row(own: Any) -> Any:
        return {k: replaced(v) for k, v in own.items()} if isinstance(own, dict) else own

    return statement, row(values) if isinstance(values, dict) else type(values)(map(row, values))


def set_up(db: Connection, patience: float) -> str:
    """Prepare a new connection. Returns why its database cannot hold a gradebook, or nothing."""
    encoding, _ = db.exec_driver_sql(
        "SELECT current_setting('server_encoding'), "
        f"set_config('lock_timeout', '{max(1, 1000 * patience):.0f}', false)"
    ).one()
    return "" if encoding == "UTF8" else f"its database is in {encoding}, and must be made in UTF8"


def keep_out_writers(db: Connection) -> None:
    """Until the transaction ends. nbgrader's tables are locked in the order in which it writes."""
    db.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})")
    present = inspect(db).get_table_names()
    if names := [table.name for table in api.Base.metadata.sorted_tables if table.name in present]:
        db.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")


def last_change(db: Connection) -> object:
    """It changes with each write on the server, even to another database."""
    return db.exec_driver_sql("SELECT txid_current_snapshot()::text").scalar()


def add_unnamed_course(db: Connection) -> None:
    """With no `course_id`, nbgrader's assignments refer to this row, which it never makes."""
    db.exec_driver_sql("INSERT INTO course (id) VALUES ('') ON CONFLICT DO NOTHING")


def continue_numbers(db: Connection, table: Table) -> None:
    """After rows were put in with their numbers, the next row gets a number that none has had."""
    if (column := table.autoincrement_column) is not None:
        sequence = f"pg_get_serial_sequence('{table.name}', '{column.name}')"
        highest = f"greatest(max({column.name}), nextval({sequence}))"
        db.exec_driver_sql(f"SELECT setval({sequence}, {highest}) FROM {table.name}")
