"""Exams in the service: who may have the paper, the bell, and the live page."""
