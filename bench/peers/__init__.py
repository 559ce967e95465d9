"""Each contender's way to do each job, as its own documentation advises.

A contender is a module with one function for each job that it can do. The function takes a
workload, does whatever is not timed, and returns a pair: the call to time, and a function
that turns its result into the common form for checking.
"""

DAMPING = 0.85
ITERATIONS = 20
TOLERANCE = 1e-6
# The change between iterations at which the error is within TOLERANCE.
LAST_CHANGE = TOLERANCE * (1 - DAMPING) / DAMPING
SPECTRAL_TOLERANCE = 1e-9
# How many sources a sample or a matrix has, and how many sets of seeds, walks and steps there are.
SOURCES, SEED_SETS, WALKS, STEPS = 32, 16, 10_000, 80
BEST = 10
