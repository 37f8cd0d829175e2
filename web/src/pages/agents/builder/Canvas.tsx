import { Background, type Edge, Panel, ReactFlow, useReactFlow, useViewportStore } from "@xyflow/react";
import "@xyflow/react/dist/base.css";
import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useSyncExternalStore } from "react";
import { Button } from "../../../ui";
import { nodeSize, type Part, positionOf } from "./graph";
import { PartNode, type PartNodeType } from "./PartNode";

const nodeTypes = { part: PartNode };
const fit = { padding: "20px", maxZoom: 1 } as const;
const narrow = matchMedia("(width < 40rem)");

function onNarrowChange(listener: () => void) {
  narrow.addEventListener("change", listener);
  return () => narrow.removeEventListener("change", listener);
}

export function Canvas({ parts, chosen, onChoose }: { parts: readonly Part[]; chosen: string; onChoose: (id: string) => void }) {
  const isNarrow = useSyncExternalStore(onNarrowChange, () => narrow.matches);
  const nodes = parts.map(
    (part): PartNodeType => ({
      id: part.id,
      type: "part",
      position: positionOf(part, parts, isNarrow),
      data: { part, isChosen: part.id === chosen, isNarrow },
      ...nodeSize,
      measured: nodeSize,
    }),
  );
  const edges = parts.flatMap(({ id, parent, agent, isOff }): Edge[] => {
    const style = { stroke: agent ? "var(--color-wire-lit)" : "var(--color-wire)", strokeWidth: 1.25, strokeDasharray: isOff ? "4 4" : undefined };
    return parent ? [{ id, source: parent, target: id, type: isNarrow ? "smoothstep" : "default", style }] : [];
  });
  return (
    <ReactFlow
      key={String(isNarrow)}
      aria-label="Canvas"
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      onNodeClick={(_, node) => onChoose(node.id)}
      onPaneClick={() => onChoose("")}
      nodesDraggable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      panOnDrag={!isNarrow}
      zoomOnScroll={false}
      preventScrolling={false}
      minZoom={0.2}
      proOptions={{ hideAttribution: true }}
    >
      <Background color="var(--color-wire)" bgColor="transparent" gap={20} />
      <Zoom nodes={nodes.length} />
    </ReactFlow>
  );
}

/** Buttons that zoom. It also fits the view again when the canvas's size or the number of nodes changes. */
function Zoom({ nodes }: { nodes: number }) {
  const flow = useReactFlow();
  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  useEffect(() => void flow.fitView(fit), [flow, size, nodes]);
  return (
    <Panel position="bottom-left" className="flex rounded-lg border bg-raised max-sm:hidden">
      <Button variant="ghost" harmless icon={Minus} aria-label="Zoom out" onClick={() => void flow.zoomOut()} />
      <Button variant="ghost" harmless icon={Plus} aria-label="Zoom in" onClick={() => void flow.zoomIn()} />
      <Button variant="ghost" harmless icon={Maximize} aria-label="Fit to view" onClick={() => void flow.fitView(fit)} />
    </Panel>
  );
}
