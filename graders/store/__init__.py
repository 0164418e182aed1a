"""The ledger, which owns a course's facts: its tables, its files, its backups and migrations."""
