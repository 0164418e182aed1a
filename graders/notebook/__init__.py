"""Notebooks as data: the master, its bindings and kit, repairs, inert outputs."""
