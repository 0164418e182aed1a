"""The only place where student code runs. It knows no exercise and no reference.

Trusted side: `session` (replays after a death), `process` (one fork), `warden`, `wire`.
Sandbox side: `template`, `confine`, `shell`, `worker`. This module imports neither.
"""
