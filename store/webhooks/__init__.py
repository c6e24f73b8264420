"""Webhooks, the guard on their targets, and their outbox."""
