"""The stream loop, the scheduler, fit jobs and webhook delivery."""
