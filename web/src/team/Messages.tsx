import { api, unwrap } from "../api/client";
import type { Team } from "../api/types";
import { useKept } from "../lib/kept";
import { hasEnded, idOf } from "../lib/runs";
import { dateTime, timeOfDay } from "../lib/time";
import { Badge, Composer, Filter, VirtualList } from "../ui";

export function Messages({ team }: { team: Team }) {
  const [to, setTo] = useKept(`recipient\n${team.id}`, "");
  const isLive = !hasEnded(team.status);
  const post = (content: string) =>
    unwrap(api.POST("/api/v1/teams/{ref}/messages", { params: { path: { ref: team.id } }, body: { to, content } }));
  return (
    <div className="space-y-2">
      <h3 className="font-medium">Messages</h3>
      {team.messages.length === 0 ? (
        <p className="text-muted">No messages yet.</p>
      ) : (
        <div className="rounded-lg bg-well py-1">
          <VirtualList label="Messages" items={team.messages} keyOf={idOf} rowHeight={56} follow={isLive}>
            {(message) => (
              <div className="px-3 py-2">
                <p className="flex flex-wrap items-center gap-x-2 text-xs text-muted">
                  <span className="font-medium text-ink">{message.from}</span> to {message.to ?? "everyone"}
                  {message.astray ? <Badge tone="warn">no such member</Badge> : !message.delivered && <Badge>not delivered</Badge>}
                  <time dateTime={message.time} title={dateTime(message.time)} className="figure ml-auto">
                    {timeOfDay(message.time)}
                  </time>
                </p>
                <p className="whitespace-pre-wrap text-soft wrap-anywhere">{message.content}</p>
              </div>
            )}
          </VirtualList>
        </div>
      )}
      {team.own && isLive && (
        <div className="pt-2" data-command={`Message the team ${team.name}`}>
          <Composer subject={team.id} label="Message the team" action="Send" send={post}>
            <Filter label="Recipient" all="Everyone" options={team.members.map((member) => member.name)} value={to} onChange={setTo} />
          </Composer>
        </div>
      )}
    </div>
  );
}
