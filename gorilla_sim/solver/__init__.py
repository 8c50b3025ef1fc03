"""Best replies: when to hold the gorilla and when to call, under any rules and against any table."""
