import { createServer } from "node:http";
import { withValue } from "../../constructs/core/maps";
import { bodyOf, listen, type Kubernetes } from "./rig";

const OPERATION = { name: "operation", status: "DONE" };
const CONFLICT = { error: { code: 409, message: "already exists" } };
const API_IS_OFF = { error: { code: 403, message: "Cloud Resource Manager API has not been used in project 123." } };
// The provider suppresses the differences that these would make, in `suppressDiffForAutopilot`.
const AUTOPILOT_NETWORK = { enableIntraNodeVisibility: true, dnsConfig: { clusterDns: "CLOUD_DNS" } };
const AUTOPILOT_SCALING = {
  enableNodeAutoprovisioning: true,
  autoscalingProfile: "OPTIMIZE_UTILIZATION",
  resourceLimits: [{ resourceType: "cpu", maximum: "1000000000" }],
};
// What clusters of 1.34 and 1.35 report unasked, in the recordings of GoogleCloudPlatform/k8s-config-connector.
const METRICS = "SYSTEM_COMPONENTS STORAGE HPA POD DAEMONSET DEPLOYMENT STATEFULSET CADVISOR KUBELET DCGM JOBSET";
const CLUSTER_DEFAULTS = {
  defaultMaxPodsConstraint: { maxPodsPerNode: "110" },
  loggingConfig: { componentConfig: { enableComponents: ["SYSTEM_COMPONENTS", "WORKLOADS"] } },
  monitoringConfig: {
    componentConfig: { enableComponents: METRICS.split(" ") },
    managedPrometheusConfig: { enabled: true },
  },
};
const ADDON_DEFAULTS = { dnsCacheConfig: { enabled: true }, networkPolicyConfig: { disabled: true } };
const NODE_DEFAULTS = {
  diskType: "pd-balanced",
  kubeletConfig: { insecureKubeletReadonlyPortEnabled: false, maxParallelImagePulls: 2 },
};
/** Where in a cluster each field of an update goes. */
const UPDATES = {
  additionalPodRangesConfig: ["ipAllocationPolicy", "additionalPodRangesConfig"],
  desiredBinaryAuthorization: ["binaryAuthorization"],
  desiredCostManagementConfig: ["costManagementConfig"],
  desiredGatewayApiConfig: ["networkConfig", "gatewayApiConfig"],
};
const LINKS = "https://www.googleapis.com/compute/v1/";

/** GKE gives a regional cluster three zones. */
const zonesOf = (location) => (/-[a-z]$/.test(location) ? [location] : [..."abc"].map((zone) => `${location}-${zone}`));

/**
 * Enough of Google's APIs for the real provider to make, read and delete one cluster, its pools and its network. It
 * returns what it was sent, with the few things that the provider's source shows GKE to add. So it shows what the
 * provider does with Keelson's output, and little of what GKE would accept.
 */
export async function startGkeApi(kubernetes: Pick<Kubernetes, "server" | "ca" | "token">) {
  const state = {
    cluster: undefined,
    pools: new Map(),
    removedPools: [],
    tokenRequests: [],
    /** The project's APIs that are on. Without Cloud Resource Manager, nobody can read the project. */
    services: new Set(["cloudresourcemanager.googleapis.com"]),
    /** IAM policies, by their resource. */
    policies: new Map(),
  };
  /** Networks, subnets, routers, firewall rules and service accounts, by path. */
  const objects = new Map();

  const addObject = (path, object) => {
    if (objects.has(path)) return CONFLICT;
    objects.set(path, object);
    return path.includes("serviceAccounts") ? object : OPERATION;
  };
  const addComputeObject = (path, object) => {
    const network = objects.get(/projects\/.*/.exec(object.network)?.[0]);
    if (path.includes("subnetworks")) {
      network.subnetworks = [path];
      object.stackType ??= "IPV4_ONLY";
    }
    return addObject(path, { ...object, selfLink: LINKS + path, creationTimestamp: new Date().toJSON() });
  };
  // Compute Engine keeps a network or subnet for as long as anything is in it.
  const removeObject = (path) => {
    const isIn = (link) => link?.endsWith(path);
    const user = [state.cluster, ...objects.values()].find((one) => isIn(one?.network) || isIn(one?.subnetwork));
    if (user) return { error: { code: 400, message: `${path} is already being used by ${user.name}` } };
    return objects.delete(path) && OPERATION;
  };
  const addAccount = (project, { accountId, serviceAccount }) => {
    const email = `${accountId}@${project}.iam.gserviceaccount.com`;
    const name = `projects/${project}/serviceAccounts/${email}`;
    return addObject(name, { ...serviceAccount, name, email, projectId: project, uniqueId: "1" });
  };

  const addPool = (pool) => {
    const locations = pool.locations ?? state.cluster?.locations ?? [];
    const instanceGroupUrls = locations.map(
      (zone) => `projects/example-project/zones/${zone}/instanceGroupManagers/${pool.name}`,
    );
    state.pools.set(pool.name, {
      maxPodsConstraint: { maxPodsPerNode: "110" },
      ...pool,
      config: { ...NODE_DEFAULTS, ...pool.config },
      status: "RUNNING",
      locations,
      instanceGroupUrls,
    });
  };
  const addCluster = ({ nodeConfig, initialNodeCount, ...cluster }, location) => {
    if (state.cluster) return CONFLICT;
    const isAutopilot = cluster.autopilot?.enabled;
    addPool({ name: "default-pool", config: nodeConfig, initialNodeCount });
    const { network, subnetwork, networkConfig, locations = zonesOf(location) } = cluster;
    state.cluster = {
      ...CLUSTER_DEFAULTS,
      ...cluster,
      addonsConfig: { ...ADDON_DEFAULTS, ...cluster.addonsConfig },
      status: "RUNNING",
      createTime: new Date().toJSON(),
      location,
      // The provider takes this one out of `node_locations`.
      zone: location,
      locations,
      endpoint: new URL(kubernetes.server).host,
      masterAuth: { clusterCaCertificate: Buffer.from(kubernetes.ca).toString("base64") },
      networkConfig: { ...networkConfig, network, subnetwork, ...(isAutopilot && AUTOPILOT_NETWORK) },
      ...(isAutopilot && { autoscaling: { ...cluster.autoscaling, ...AUTOPILOT_SCALING } }),
    };
  };
  const removeCluster = () => {
    state.cluster = undefined;
    state.pools.clear();
    return OPERATION;
  };
  const updateCluster = (update) => {
    const unknown = Object.keys(update).filter((key) => !UPDATES[key]);
    if (unknown.length > 0) return { error: { code: 400, message: `no stand-in: ${unknown}` } };
    for (const [key, value] of Object.entries(update)) state.cluster = withValue(state.cluster, UPDATES[key], value);
    return OPERATION;
  };
  const enable = (...names) => {
    for (const name of names) state.services.add(name);
    return { name: "operations/noop.DONE_OPERATION", done: true };
  };
  const ofProject = (answer) => (state.services.has("cloudresourcemanager.googleapis.com") ? answer : API_IS_OFF);

  // As in GKE, a cluster's own node settings go with its default pool.
  const cluster = () => state.cluster && { ...state.cluster, nodePools: [...state.pools.values()] };

  const routes: [RegExp, (match: string[], body) => unknown][] = [
    [/(projects\/.*):getIamPolicy$/, ([path]) => state.policies.get(path) ?? { etag: "AA==" }],
    [/(projects\/.*):setIamPolicy$/, ([path], { policy }) => state.policies.set(path, policy) && policy],
    [
      /^GET .*\/services$/,
      () => ({ services: [...state.services].map((name) => ({ name: `projects/123/services/${name}` })) }),
    ],
    [/\/services:batchEnable$/, (_, body) => enable(...body.serviceIds)],
    [/\/services\/(.*):enable$/, ([name]) => enable(name)],
    [/^PUT .*\/(projects\/.*\/topics\/.*)/, ([name], body) => objects.set(name, { ...body, name }).get(name)],
    [/^PUT .*\/clusters\/[^/]+$/, (_, body) => updateCluster(body.update)],
    [/^POST .*\/locations\/([^/]+)\/clusters$/, ([location], body) => addCluster(body.cluster, location) ?? OPERATION],
    [/^GET .*\/clusters\/[^/]+$/, cluster],
    [/^DELETE .*\/clusters\/[^/]+$/, removeCluster],
    [/^GET .*\/clusters$/, () => ({ clusters: [cluster() ?? []].flat() })],
    [/^POST .*\/nodePools$/, (_, body) => addPool(body.nodePool) ?? OPERATION],
    [/^GET .*\/nodePools\/([^/]+)$/, ([name]) => state.pools.get(name)],
    [
      /^DELETE .*\/nodePools\/([^/]+)$/,
      ([name]) => state.pools.delete(name) && state.removedPools.push(name) && OPERATION,
    ],
    [
      /^POST .*\/nodePools\/([^/]+):setSize$/,
      ([name], { nodeCount }) => Object.assign(state.pools.get(name), { initialNodeCount: nodeCount }) && OPERATION,
    ],
    [/^GET .*\/operations\//, () => OPERATION],
    [/^GET .*\/instanceGroupManagers\/([^/]+)$/, ([name]) => ({ targetSize: state.pools.get(name)?.initialNodeCount })],
    [
      /^POST .*\/(projects\/.*\/(?:networks|subnetworks|routers|firewalls))$/,
      ([list], body) => addComputeObject(`${list}/${body.name}`, body),
    ],
    [/^PATCH .*\/(projects\/.*\/routers\/.*)/, ([path], body) => Object.assign(objects.get(path), body) && OPERATION],
    [/^POST .*\/projects\/([^/]+)\/serviceAccounts$/, ([project], body) => addAccount(project, body)],
    [
      /^GET .*\/(projects\/.*\/(?:networks|subnetworks|routers|firewalls|serviceAccounts|topics)\/.*)/,
      ([path]) => objects.get(path),
    ],
    [/^DELETE .*\/(projects\/.*)/, ([path]) => removeObject(path)],
    [
      /^GET \/.*projects\/([^/]+)(\/billingInfo)?$/,
      ([projectId]) => ofProject({ projectId, projectNumber: "123", lifecycleState: "ACTIVE" }),
    ],
    [
      /\/([^/]+):generateAccessToken$/,
      ([account]) => state.tokenRequests.push(account) && { accessToken: kubernetes.token },
    ],
  ];

  const server = createServer(async (request, response) => {
    const call = `${request.method} ${decodeURIComponent(request.url!.split("?")[0])}`;
    const body = JSON.parse(String(await bodyOf(request)) || "{}");
    const [pattern, answer] = routes.find(([route]) => route.test(call)) ?? [];
    const reply = answer?.(pattern!.exec(call)!.slice(1), body) || { error: { code: 404, message: call } };
    const sent = await api.onAnswer(call, reply);
    response.writeHead(sent.error?.code ?? 200, { "content-type": "application/json" }).end(JSON.stringify(sent));
  });
  const base = `http://127.0.0.1:${await listen(server)}/v1/`;
  const services = [
    "CONTAINER",
    "COMPUTE",
    "IAM",
    "IAM_CREDENTIALS",
    "RESOURCE_MANAGER",
    "CLOUD_BILLING",
    "SERVICE_USAGE",
    "PUBSUB",
    "KMS",
    "DNS",
    "SECRET_MANAGER",
  ];
  const api = {
    state,
    /** What exists: the cluster, its pools, every other object, and each grant. */
    inventory: () => [
      ...(state.cluster ? [`cluster ${state.cluster.name}`] : []),
      ...[...state.pools.keys()].map((name) => `pool ${name}`),
      ...objects.keys(),
      ...[...state.policies.values()]
        .flatMap(({ bindings = [] }) => bindings)
        .flatMap(({ role, members = [] }) => members.map((member) => `${role} ${member}`)),
    ],
    env: Object.fromEntries(services.map((name) => [`GOOGLE_${name}_CUSTOM_ENDPOINT`, base])),
    /** Sees each answer after Google has acted, and may hold it back or change it. */
    onAnswer: (_call: string, reply) => reply,
  };
  return api;
}
