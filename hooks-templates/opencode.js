// Written by `ridealong install`. Does nothing where ridealong is not installed.
import { spawnSync } from "node:child_process"

async function server({ client, directory }) {
  const sessions = new Set()
  const subagents = new Set()

  // Synchronous, because OpenCode exits without waiting for event handlers.
  function hook(event, session) {
    if (subagents.has(session)) return ""
    try {
      const input = JSON.stringify({ session_id: session, cwd: directory })
      const options = { cwd: directory, input, encoding: "utf8", timeout: 30_000, windowsHide: true }
      const result = spawnSync("ridealong", ["hook", "opencode", event], options)
      const message = result.stderr?.trim()
      if (message) client?.tui?.showToast?.({ body: { message, variant: "info" } })?.catch?.(() => {})
      return result.status === 0 ? result.stdout.trim() : ""
    } catch {
      return ""
    }
  }

  return {
    async "chat.message"({ sessionID }, { message, parts }) {
      // A resumed chat has no start event of its own, so the first prompt stands for it.
      const events = sessions.has(sessionID) ? ["prompt"] : ["start", "prompt"]
      sessions.add(sessionID)
      const text = events.map((event) => hook(event, sessionID)).filter(Boolean).join("\n\n")
      if (!text) return
      // Parts are ordered by id.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}r`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },
    async event({ event }) {
      const info = event.type.startsWith("session.") && event.properties?.info
      if (info?.parentID) subagents.add(info.id)
      if (event.type === "session.idle") hook("stop", event.properties.sessionID)
    },
    async dispose() {
      for (const session of sessions) hook("end", session)
    },
  }
}

export default { id: "ridealong", server }
