"""The live topic model. `online.OnlineTopics` learns; `scorer.Scorer` applies what it has learned."""
