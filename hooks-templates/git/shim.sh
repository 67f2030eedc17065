#!/bin/sh
# The hook that was here before, if any. `ridealong uninstall` puts it back.
[ ! -x "${0%/*}/../hooks.ridealong/{hook}" ] || exec "${0%/*}/../hooks.ridealong/{hook}" "$@"
