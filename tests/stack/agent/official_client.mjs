// Sends, streams and cancels with @a2a-js/sdk over each binding, and prints what it saw.
import { Role, TaskState } from "@a2a-js/sdk";
import { ClientFactory, ClientFactoryOptions } from "@a2a-js/sdk/client";

const [url, question, write] = process.argv.slice(1);
const request = (value) => ({
  message: { messageId: crypto.randomUUID(), role: Role.ROLE_USER, parts: [{ content: { $case: "text", value } }] },
});

const seen = {};
for (const binding of ["JSONRPC", "HTTP+JSON"]) {
  const options = ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [binding] });
  const client = await new ClientFactory(options).createFromUrl(url);
  const sent = await client.sendMessage(request(question));
  const events = [];
  for await (const event of client.sendMessageStream(request(write))) events.push(event.payload);
  const cancelled = await client.cancelTask({ id: events[0].value.id });
  seen[binding] = {
    answer: sent.artifacts[0].parts[0].content.value,
    states: [sent, events.at(-1).value, cancelled].map((each) => TaskState[each.status.state]),
  };
}
console.log(JSON.stringify(seen));
