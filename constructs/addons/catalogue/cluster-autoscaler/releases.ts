/** The newest release for each Kubernetes version. It embeds that version's scheduler, so no other will do. */
export const AUTOSCALER_RELEASES: Readonly<Record<string, string>> = {
  "1.25": "1.25.3",
  "1.26": "1.26.8",
  "1.27": "1.27.8",
  "1.28": "1.28.7",
  "1.29": "1.29.5",
  "1.30": "1.30.7",
  "1.31": "1.31.5",
  "1.32": "1.32.7",
  "1.33": "1.33.6",
  "1.34": "1.34.5",
  "1.35": "1.35.2",
  "1.36": "1.36.1",
};
