"""How the words of a topic change: the Kalman recursions, the live filter and the smoother that runs on read."""
