//! Any bytes can be read as any agent's chat, and any rows restored as one. The first byte picks the agent.
#![no_main]

use std::ops::ControlFlow;

use ridealong::agents::chats::{Chats, Delivery, NativeChat, Reading};
use ridealong::files::json::Json;
use ridealong::machine::Machine;
use ridealong::store::{Key, Kind, MAIN_STREAM, Record};
use ridealong_fuzz::{on_a_machine, write};

fn read(chats: &dyn Chats, machine: &Machine, chat: &NativeChat, whole_turns: bool) {
    let mut records: Vec<Record> = Vec::new();
    let reading = Reading { machine, chat, stream: MAIN_STREAM, bookmark: None, whole_turns };
    if let Ok(bookmark) = chats.read(&reading, &mut records) {
        let _ =
            chats.read(&Reading { bookmark: bookmark.as_ref(), whole_turns: false, ..reading }, &mut records);
    }
    for record in &records {
        let json = Json::parse_str(&record.json).unwrap();
        assert!(json.root().is_object() && !record.json.contains('\n'));
        chats.events(&json);
    }
    let _ = chats.identify(machine, &chat.path);
    let _ = chats.look_back(machine, chat, &mut |_| ControlFlow::Continue(()));
}

fn try_agent(chats: &dyn Chats, machine: &Machine, bytes: &[u8]) {
    let mut records = Vec::new();
    for line in bytes.split(|&byte| byte == b'\n') {
        if let Some(row) = Json::parse(line.trim_ascii()).ok().filter(|row| row.root().is_object()) {
            chats.events(&row);
            records.push(Record { kind: Kind::Step, key: Key(0), json: row.text().to_owned() });
        }
    }
    let _ = chats.sync_chat_reader().map(|reader| reader(bytes, &mut Vec::<Record>::new()));

    let id = chats.id_from(1);
    let path = chats.place(machine, &id, &machine.cwd, machine.now).unwrap();
    let chat = &NativeChat { id, path, cwd: machine.cwd.clone(), origin: None, copied_from: None };
    if !records.is_empty() {
        let records = &mut records.iter().cloned().map(Ok);
        let _ = chats.write(Delivery { machine, chat, stream: MAIN_STREAM, records, title: Some("Title") });
        read(chats, machine, chat, false);
    }
    write(&chat.path, bytes);
    read(chats, machine, chat, true);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&pick, bytes)) = input.split_first() else { return };
    let agents = ridealong::agents::ALL;
    on_a_machine(|machine| {
        let storage = machine.home.join(".config/Code/User/workspaceStorage/a/workspace.json");
        write(&storage, format!(r#"{{"folder":"file://{}"}}"#, machine.cwd.display()).as_bytes());
        std::fs::create_dir(&machine.cwd).unwrap();
        try_agent(agents[usize::from(pick) % agents.len()].chats, machine, bytes)
    });
});
