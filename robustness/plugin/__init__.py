"""Options, markers, scheduling and collecting. `hooks` is all that an unrelated project loads."""
