#!/bin/sh
# Tells package scripts not to start services: a sandbox has no service manager.
exit 101
