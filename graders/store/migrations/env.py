"""Alembic runs this, inside the transaction of `upgrade`. nbgrader has its own version table."""

from alembic import context

from graders.store.schema import VERSION

context.configure(context.config.attributes["db"], version_table=VERSION.name)
context.run_migrations()
