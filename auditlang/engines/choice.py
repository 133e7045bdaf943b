"""What `--engine` names to the engine itself. A URL may hold a password, so no message repeats one."""

from collections.abc import Callable
from importlib.util import find_spec

from auditlang.diagnostics import error
from auditlang.engines.duck import DuckEngine
from auditlang.engines.remote import RemoteEngine


def choose_engine(wanted: object, on_progress: Callable[[float], None]) -> DuckEngine:
    """`wanted` is nothing, "duckdb", "postgresql://…", "spark", "sc://…" or a SparkSession."""
    text = wanted if isinstance(wanted, str) else ""
    if wanted is None or text == "duckdb":
        return DuckEngine(on_progress)
    if text.startswith(("postgresql://", "postgres://")):
        _require("PostgreSQL", "postgres", "psycopg")
        from auditlang.engines.postgres import Postgres

        return RemoteEngine(Postgres(text), on_progress)
    is_session = "SparkSession" in (ancestor.__name__ for ancestor in type(wanted).__mro__)
    if is_session or text == "spark" or text.startswith("sc://"):
        _require("Spark", "spark", "pyspark", *(["grpc", "grpc_status"] if text.startswith("sc://") else []))
        from auditlang.engines.spark import Spark

        return RemoteEngine(Spark(wanted), on_progress)
    raise error("that engine is not known", "write duckdb, postgresql://USER@HOST/DATABASE, spark or sc://HOST:PORT")


def _require(engine: str, extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            fix = f'add the extra auditlang[{extra}] with `pip install ".[{extra}]"` in a checkout'
            raise error(f"{engine} needs {module}, which is not installed", fix)
