export * from "./exports/aws";
export * from "./exports/common";
export * from "./exports/gcp";
export * from "./exports/kubernetes";
