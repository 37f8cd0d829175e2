/** What Now says under its title. */
export function headline(asks: number, unread: number, alerts: number): string {
  const sentences = [
    asks > 0 && (asks === 1 ? "One request needs you." : `${asks} requests need you.`),
    unread > 0 && (unread === 1 ? "One run is unread." : `${unread} runs are unread.`),
    alerts > 0 && (alerts === 1 ? "One session has an alert." : `${alerts} sessions have an alert.`),
  ];
  return sentences.filter(Boolean).join(" ") || "Nothing needs you.";
}
