import time


def eventually(look):
    """What `look` gives, once that is true. The test's own time limit ends a wait in vain."""
    while not (found := look()):
        time.sleep(0.02)
    return found
