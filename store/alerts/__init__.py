"""Alerts as stored, and as they are shown."""

from store.alerts.recording import record_alerts

__all__ = ["record_alerts"]
