//! Any input of a hook is read or refused, and reaches the detached child.
#![no_main]

use ridealong::agents::hook_io::{Payload, caller};
use ridealong::machine::Machine;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(payload) = Payload::parse(input) else { return };
    for named in ridealong::agents::ALL {
        caller(named, &payload, &Machine::default());
    }
    let passed: Payload = serde_json::from_slice(&serde_json::to_vec(&payload).unwrap()).unwrap();
    assert_eq!((passed.id, passed.cwd), (payload.id, payload.cwd));
});
