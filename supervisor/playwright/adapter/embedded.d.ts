// What module.go writes into the module, from the supervisor's own sources.

export const observerScript: string;

export const limits: Record<
  | "pageLoad" | "pageReady" | "pageWait" | "browserCall" | "handover" | "obstacle" | "recheck" | "glance" | "sendWait"
  | "guardianAnswer" | "decisionDefault" | "locatorDepth" | "pathEscapes" | "maskedText" | "notices",
  number
>;
