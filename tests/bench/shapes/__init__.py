"""The parts of sweep.py: the jobs, how they are drawn, and how each is timed and checked."""
