// Restored chats must open in a real VS Code. `.ci/real-vscode` runs this.
const assert = require('node:assert/strict');
const { execFileSync, spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { DatabaseSync } = require('node:sqlite');
const { setTimeout: sleep } = require('node:timers/promises');
const { chromium } = require('playwright-core');

const ADDRESS = 'http://127.0.0.1:8080/';
const INDEX = 'chat.ChatSessionStore.index';
const world = fs.realpathSync(fs.mkdtempSync(path.join(tmpdir(), 'ridealong-')));

function write(file, ...rows) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.appendFileSync(file, rows.map(row => JSON.stringify(row) + '\n').join(''));
}

function machine(name) {
  const home = path.join(world, name), root = path.join(home, 'my app');
  const env = { HOME: home, PATH: process.env.PATH };
  fs.mkdirSync(root, { recursive: true });
  execFileSync('git', ['init', '-q'], { cwd: root, env });
  const run = (args, input) => {
    const { status, stdout, stderr } = spawnSync('ridealong', args.split(' '), { cwd: root, env, input, encoding: 'utf8' });
    assert.equal(status, 0, stderr);
    return stdout + stderr;
  };
  run('install --agent copilot');
  const receive = other => {
    fs.cpSync(path.join(other.root, '.chat-sync'), path.join(root, '.chat-sync'), { recursive: true });
    return run('chat restore');
  };
  return { home, root, env, run, receive };
}

function request(prompt, reply) {
  const end = prompt.length, editorRange = { startLineNumber: 1, startColumn: 1, endLineNumber: 1, endColumn: end + 1 };
  const call = { id: 'call', name: 'mcp_mail_read', arguments: '{}' };
  return {
    requestId: `request_${crypto.randomUUID()}`, responseId: `response_${crypto.randomUUID()}`, timestamp: Date.now(),
    message: { text: prompt, parts: [{ kind: 'text', text: prompt, range: { start: 0, endExclusive: end }, editorRange }] },
    variableData: { variables: [] },
    response: [{ value: reply }],
    result: { metadata: { toolCallRounds: [{ toolCalls: [call] }], toolCallResults: { call: { content: [{ value: 'mail' }] } } } },
    modelState: { value: 1, completedAt: Date.now() },
  };
}

// One chat that was continued twice, and one from a remote window.
function holdChats(source) {
  const storage = path.join(source.home, '.config/Code/User/workspaceStorage/1');
  const log = path.join(storage, 'chatSessions/local.jsonl');
  write(path.join(storage, 'workspace.json'), { folder: `file://${encodeURI(source.root)}` });
  write(log, { kind: 0, v: { version: 3, customTitle: 'Pick a colour', requests: [request('Which colour', 'Teal suits it')] } });
  for (const colour of ['Amber', 'Violet']) {
    write(log, { kind: 2, k: ['requests'], i: 1, v: [request('And another', `${colour} too`)] });
    source.run('chat export');
  }
  const transcript = path.join(source.home, '.vscode-server/data/User/workspaceStorage/2/GitHub.copilot-chat/transcripts/remote.jsonl');
  const row = (type, data) => ({ type, data, id: crypto.randomUUID(), timestamp: new Date() });
  const payload = JSON.stringify({ session_id: 'remote', transcript_path: transcript, cwd: source.root });
  source.run('hook copilot prompt', payload);
  write(transcript, row('user.message', { content: 'Where are we' }),
    row('assistant.message', { toolRequests: [{ toolCallId: 'call', name: 'list_dir', arguments: '{}' }] }),
    row('assistant.message', { content: 'On the server' }));
  source.run('hook copilot stop', payload);
}

async function until(what, check) {
  for (let tries = 0; tries < 240; tries++, await sleep(250)) if (await check().catch(() => false)) return;
  assert.fail(`timed out waiting for ${what}`);
}

function indexOf(desktop) {
  const storages = path.join(desktop.home, '.config/Code/User/workspaceStorage');
  const database = new DatabaseSync(path.join(storages, fs.readdirSync(storages)[0], 'state.vscdb'));
  return database.prepare('SELECT value FROM ItemTable WHERE key = ?').get(INDEX).value;
}

// Puts an index where a browser keeps its own.
async function plantIndex(page, value) {
  await page.goto(ADDRESS + 'healthz');
  await page.evaluate(async ([key, value]) => {
    const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
    const { name } = (await indexedDB.databases()).find(({ name }) => /^vscode-web-state-db-(?!global)/.test(name));
    const database = await done(indexedDB.open(name));
    await done(database.transaction('ItemTable', 'readwrite').objectStore('ItemTable').put(value, key));
  }, [INDEX, value]);
}

async function check(page, source, desktop, target) {
  const storages = path.join(target.home, '.local/share/code-server/User/workspaceStorage');
  const folder = `${ADDRESS}?folder=${encodeURI(target.root)}`;
  await until('the server', async () => (await fetch(ADDRESS + 'healthz')).ok);
  await page.goto(folder);
  await until('the storage', async () => fs.readdirSync(storages).some(id => fs.existsSync(path.join(storages, id, 'meta.json'))));

  const hints = [...target.receive(source).matchAll(/chat (\S+) is in place[^{]*(\{.*\})/g)];
  const binding = wanted => JSON.parse(hints.find(([, id]) => wanted(id))[2]);
  const chats = [
    ['F6', binding(id => id === 'local'), ['Which colour', 'Teal suits it', 'Violet too']],
    ['F7', binding(id => id !== 'local' && id !== 'remote'), ['Teal suits it', 'Amber too']],
    ['F8', binding(id => id === 'remote'), ['Where are we', 'On the server']],
  ];
  write(path.join(storages, '../keybindings.json'), chats.map(([key, binding]) => ({ ...binding, key })));
  desktop.receive(source);
  await plantIndex(page, indexOf(desktop));
  await page.goto(folder);
  await until('the list of chats', async () => {
    await page.keyboard.press('F1');
    await page.locator('.quick-input-box input').fill('>Chat: Open Agent Session', { timeout: 1000 });
    await page.locator('.quick-input-list .label-name', { hasText: 'Open Agent Session' }).first().click({ timeout: 1000 });
    await sleep(1000);
    const titles = await page.locator('.quick-input-list .label-name').allInnerTexts();
    return ['Pick a colour', 'Pick a colour (other ending)', 'Where are we'].every(title => titles.some(it => it.trim() === title));
  });
  console.log('ok: the index lists all three chats');

  await plantIndex(page, '{"version":1,"entries":{}}');
  await page.goto(folder);
  for (const [key, , texts] of chats) {
    await until(texts.join(', '), async () => {
      await page.keyboard.press(key);
      // A chat opens at its last turn, and only what is in view is rendered.
      await page.locator('.editor-instance .interactive-list').hover({ timeout: 1000 });
      for (let notch = 0; notch < 10; notch++) await page.mouse.wheel(0, -1000);
      const shown = (await page.locator('.interactive-item-container .value').allInnerTexts()).join('\n').replace(/\s/g, ' ');
      return texts.every(text => shown.includes(text));
    });
    console.log(`ok: an unlisted chat opens and shows "${texts.at(-1)}"`);
  }

  await page.goto(ADDRESS + 'healthz');
  assert.deepEqual(JSON.parse(target.run('chat export --json')), { chats: [], problems: [] });
  console.log('ok: opening them adds nothing to the store');
}

async function main() {
  const [source, desktop, target] = ['source', 'desktop', 'target'].map(machine);
  holdChats(source);
  write(path.join(target.home, '.local/share/code-server/User/settings.json'), { 'chat.disableAIFeatures': false });
  const flags = ['--auth=none', '--disable-telemetry', '--disable-update-check', '--disable-workspace-trust'];
  const server = spawn('code-server', flags, { env: target.env, stdio: 'ignore', detached: true });
  let browser;
  try {
    browser = await chromium.launch({ executablePath: '/usr/bin/chromium', chromiumSandbox: process.getuid() !== 0, env: target.env });
    await check(await browser.newPage({ viewport: { width: 1400, height: 1000 } }), source, desktop, target);
  } finally {
    await browser?.close();
    process.kill(-server.pid, 'SIGKILL');
    fs.rmSync(world, { recursive: true, maxRetries: 5 });
  }
}

main();
