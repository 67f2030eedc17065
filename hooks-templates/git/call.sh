ridealong={program}; [ -x "$ridealong" ] || ridealong=ridealong; ! command -v "$ridealong" >/dev/null || "$ridealong" hook git {hook} "$@" </dev/null || : # added by ridealong
