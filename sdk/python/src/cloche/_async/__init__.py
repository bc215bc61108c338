"""The handles and their transport. codegen derives `_sync` from `_async`."""
