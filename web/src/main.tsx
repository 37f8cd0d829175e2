import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/client";
import { trackVisits } from "./lib/visits";
import { App } from "./shell/App";
import "./theme.css";
import { keepFocus } from "./ui/focus";
import { steadyControls } from "./ui/steady";

steadyControls();
keepFocus();

trackVisits();
createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
