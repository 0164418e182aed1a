"""The only place where student code runs. It knows no exercise and no reference.

`host` is trusted and `guest` is not. They share only `framing`, `scratch` and `watch`.
"""
