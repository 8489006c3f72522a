// Renders each real chart with the values that Keelson derives.
import { parseAllDocuments } from "yaml";
import { definitions } from "../../constructs/addons";
import { neededApis } from "../../constructs/addons/installable";
import { contextOf, IRSA_ANNOTATION } from "../../constructs/addons/plan";
import { chosen, KEY, planOf, QUEUE_URL, ROLE, SHOP, VARIANTS, ZONE } from "../support/addons";
import { needs, run, sourcePath } from "./rig";

const TAINT = { key: "dedicated", operator: "Equal", value: "system", effect: "NoSchedule" };
const REGISTRIES = [
  "public.ecr.aws",
  "registry.k8s.io",
  "quay.io",
  "ghcr.io",
  "ecr-public.aws.com",
  "docker.io",
  "nvcr.io",
  "602401143452.dkr.ecr.us-west-2.amazonaws.com",
];
const MIRRORS = { images: Object.fromEntries(REGISTRIES.map((host) => [host, `mirror.example.com/${host}`])) };

// Some charts leave a ServiceMonitor out unless the cluster has its CRD.
const APIS = ["monitoring.coreos.com/v1", "monitoring.coreos.com/v1/ServiceMonitor"];

function folderOf(name) {
  const { chart } = chosen(name).definition;
  return `charts/${chart.name}-${chart.version}`;
}

async function render(name, settings = {}, cluster = {}, wiring = {}) {
  const { releaseName, namespace, values } = planOf(name, settings, cluster, wiring);
  const args = ["template", releaseName, sourcePath(folderOf(name)), "-n", namespace, "--kube-version", "1.34.3"];
  const { stdout } = await run(
    "helm",
    [...args, "--skip-tests", ...APIS.flatMap((api) => ["--api-versions", api]), "-f", "-"],
    { input: JSON.stringify(values) },
  );
  // The CRDs are most of the text, and none of what is asked here.
  const documents = stdout.split(/^---$/m).filter((text) => !/^kind: CustomResourceDefinition$/m.test(text));
  const objects = documents.flatMap((text) =>
    parseAllDocuments(text, { uniqueKeys: false }).flatMap((one) => one.toJS() ?? []),
  );
  const workloads = objects.filter(({ kind }) => /^(Deployment|DaemonSet|StatefulSet|Job)$/.test(kind));
  const [container] = (workloads.find(({ kind }) => kind === "Deployment") ?? workloads[0])?.spec.template.spec
    .containers ?? [{}];
  // The operator makes their pods, from the same fields.
  for (const { kind, metadata, spec } of objects.filter((one) => /^(Prometheus|Alertmanager)$/.test(one.kind))) {
    const template = { metadata: spec.podMetadata, spec: { ...spec, containers: [{ image: spec.image }] } };
    workloads.push({ kind, metadata, spec: { template } });
  }
  return {
    objects,
    workloads,
    image: container.image,
    args: [...(container.command ?? []), ...(container.args ?? [])],
    env: Object.fromEntries((container.env ?? []).map((entry) => [entry.name, entry.value])),
    one: (kind, objectName?) =>
      objects.find((one) => one.kind === kind && one.metadata.name === (objectName ?? one.metadata.name)),
  };
}

const withChart = (name) => needs({ sources: [folderOf(name)] });

for (const [name, options] of VARIANTS) {
  withChart(name).concurrent(
    `${name} ${JSON.stringify(options)} follows the settings that every add-on takes`,
    async () => {
      const { definition } = chosen(name);
      const account = definition.serviceAccount && { serviceAccount: { name: "renamed" } };
      const settings = { ...options, ...account, namespace: "moved", nodeSelector: { pool: "system" } };
      const { objects, workloads, one } = await render(name, settings, { tolerations: [TAINT] }, { mirrors: MIRRORS });

      for (const { kind, metadata, spec } of workloads) {
        const pod = spec.template.spec;
        expect(metadata.namespace ?? "moved").toBe("moved");
        for (const { image } of [...(pod.initContainers ?? []), ...pod.containers])
          expect(image).toMatch(/^mirror\.example\.com\//);
        if (kind === "DaemonSet") continue;
        expect([metadata.name, pod.tolerations]).toEqual([metadata.name, expect.arrayContaining([TAINT])]);
        expect(pod.nodeSelector).toMatchObject({ pool: "system" });
      }
      for (const host of REGISTRIES) expect(JSON.stringify(objects)).not.toMatch(new RegExp(`["=]${host}/`));
      if (account) {
        expect(one("ServiceAccount", "renamed").metadata.annotations).toMatchObject({ [IRSA_ANNOTATION]: ROLE });
        const pods = workloads
          .map(({ spec }) => spec.template)
          .filter(({ spec }) => spec.serviceAccountName === "renamed");
        expect(pods[0].metadata.annotations).toMatchObject({ "keelson/identity": "irsa" });
      }
    },
  );

  withChart(name).concurrent(
    `${name} ${JSON.stringify(options)} is scraped only where monitoring is present`,
    async () => {
      const addon = chosen(name, options);
      for (const isMonitored of [false, true]) {
        const { objects } = await render(name, options, { isMonitored });
        const monitors = objects.filter(({ kind }) => /^(Service|Pod)Monitor$/.test(kind));
        if (name === "kube-prometheus-stack") {
          expect(monitors).not.toEqual([]);
          continue;
        }
        const kinds = (list) => [...new Set(list.map(({ kind }) => kind))].filter((kind) => /Monitor$/.test(`${kind}`));
        expect(monitors.length > 0).toBe(isMonitored && addon.definition.scrapeValues !== undefined);
        // The order must know of each kind that is rendered.
        expect(kinds(neededApis(addon, planOf(name, options, { isMonitored }).values))).toEqual(kinds(monitors));
        for (const { metadata } of monitors)
          expect(metadata.namespace ?? addon.definition.namespace).toBe(addon.definition.namespace);
      }
    },
  );

  withChart(name).concurrent(`${name} ${JSON.stringify(options)} has the workloads that adoption expects`, async () => {
    for (const releaseName of [undefined, "earlier"]) {
      const addon = chosen(name, { ...options, releaseName });
      const existing = addon.definition.serviceAccount && { serviceAccount: { name: "theirs", existing: true } };
      const { workloads, one } = await render(name, { ...options, ...existing, releaseName });
      const rendered = workloads
        .filter(({ kind }) => /^(Deployment|DaemonSet|StatefulSet)$/.test(kind))
        .map(({ kind, metadata, spec }) => ({ kind, name: metadata.name, selector: spec.selector.matchLabels }));
      const byName = (list) => Object.fromEntries(list.map((workload) => [workload.name, workload]));
      expect(byName(addon.definition.workloads?.(contextOf(addon, SHOP)) ?? [])).toEqual(byName(rendered));
      if (!existing) continue;
      expect(one("ServiceAccount", "theirs")).toBeUndefined();
      expect(workloads.map(({ spec }) => spec.template.spec.serviceAccountName)).toContain("theirs");
    }
  });
}

withChart("aws-load-balancer-controller").concurrent(
  "the load balancer controller needs no instance metadata",
  async () => {
    const name = "aws-load-balancer-controller";
    const { args, image, one } = await render(name);
    expect(args).toEqual(
      expect.arrayContaining(["--cluster-name=shop", "--aws-region=eu-west-1", "--aws-vpc-id=vpc-0123"]),
    );
    expect(image).toBe("public.ecr.aws/eks/aws-load-balancer-controller:v3.5.0");
    expect((await render(name, {}, { vpcTags: { Name: "shop" } })).args).toContain("--aws-vpc-tags=Name=shop");

    const addon = chosen(name);
    const ignored = addon.definition.ignoreDifferences!(contextOf(addon, SHOP));
    expect(ignored.map(({ kind, name }) => one(kind, name)?.kind)).toEqual([
      "Secret",
      "MutatingWebhookConfiguration",
      "ValidatingWebhookConfiguration",
    ]);
  },
);

withChart("cluster-autoscaler").concurrent(
  "the autoscaler finds its groups, with the image for the cluster",
  async () => {
    const { args, env, image } = await render("cluster-autoscaler", {}, { kubernetesVersion: "1.33" });
    expect(args).toContain(
      "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/shop",
    );
    expect(env.AWS_REGION).toBe("eu-west-1");
    expect(image).toBe("registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.6");
    expect((await render("cluster-autoscaler", { paused: true })).one("Deployment").spec.replicas).toBe(0);
  },
);

withChart("aws-ebs-csi-driver").concurrent("the EBS driver has an encrypted default class, and snapshots", async () => {
  const { args, one } = await render("aws-ebs-csi-driver", { kmsKeyArn: KEY, snapshots: true });
  expect(args).toContain("--k8s-tag-cluster-id=shop");
  expect(one("StorageClass", "gp3")).toMatchObject({
    metadata: { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    volumeBindingMode: "WaitForFirstConsumer",
    parameters: { type: "gp3", encrypted: "true", kmsKeyId: KEY },
  });
  expect(one("VolumeSnapshotClass", "ebs").driver).toBe("ebs.csi.aws.com");
  expect(one("Deployment").spec.template.spec.containers.map(({ name }) => name)).toContain("csi-snapshotter");
});

withChart("aws-node-termination-handler").concurrent("the termination handler acts on what it was given", async () => {
  const name = "aws-node-termination-handler";
  expect((await render(name)).env).toMatchObject({
    ENABLE_SQS_TERMINATION_DRAINING: "true",
    QUEUE_URL,
    AWS_REGION: "eu-west-1",
    MANAGED_TAG: "kubernetes.io/cluster/shop",
    USE_PROVIDER_ID: "true",
  });
  const { env, one } = await render(name, { mode: "metadata", events: "rebalance" });
  expect(env).toMatchObject({
    ENABLE_REBALANCE_DRAINING: "true",
    ENABLE_SPOT_INTERRUPTION_DRAINING: "false",
    ENABLE_SCHEDULED_EVENT_DRAINING: "false",
    ENABLE_ASG_LIFECYCLE_DRAINING: "false",
  });
  expect(one("DaemonSet").spec.template.spec.nodeSelector).toMatchObject({ "karpenter.sh/capacity-type": "spot" });
});

withChart("external-dns").concurrent("external-dns keeps to its zones", async () => {
  const { args } = await render("external-dns", { zones: [ZONE, "Z2"], domains: ["shop.example.com"], policy: "sync" });
  const zones = [`--zone-id-filter=${ZONE}`, "--zone-id-filter=Z2", "--domain-filter=shop.example.com"];
  expect(args).toEqual(expect.arrayContaining([...zones, "--provider=aws", "--txt-owner-id=shop", "--policy=sync"]));
});

withChart("ingress-nginx").concurrent("ingress-nginx states its scheme, or has no load balancer", async () => {
  const service = async (options) =>
    (await render("ingress-nginx", options)).one("Service", "ingress-nginx-controller");
  expect((await service({})).metadata.annotations).toMatchObject({
    "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
  });
  expect((await service({ serviceType: "NodePort" })).spec.type).toBe("NodePort");
});

for (const { name } of definitions.filter(({ apiGroups }) => apiGroups)) {
  withChart(name).concurrent(`${name} brings the CRDs of the groups that it claims`, async () => {
    const input = JSON.stringify(planOf(name, VARIANTS.find(([variant]) => variant === name)?.[1]).values);
    const { stdout } = await run(
      "helm",
      ["template", name, sourcePath(folderOf(name)), "--include-crds", "--kube-version", "1.34.3", "-f", "-"],
      { input },
    );
    const crds = stdout.split(/^---$/m).filter((text) => /^kind: CustomResourceDefinition$/m.test(text));
    const groups = new Set(crds.map((text) => /^ {2}group: "?([\w.-]+)"?$/m.exec(text)?.[1]));
    expect(groups).toEqual(new Set(chosen(name).definition.apiGroups));
  });
}

// The snapshot CRDs travel in another chart, which `addon-catalogue` uninstalls.
for (const [name, settings] of [
  ...VARIANTS.filter(([variant]) => !chosen(variant).definition.templatedCrds),
  ["kube-prometheus-stack", { values: { grafana: { persistence: { enabled: true } } } }] as const,
]) {
  withChart(name).concurrent(
    `${name} ${JSON.stringify(settings)} takes no CRD, namespace or claim with it`,
    async () => {
      const input = JSON.stringify(planOf(name, settings).values);
      const args = ["template", name, sourcePath(folderOf(name)), "-n", "addon", "--kube-version", "1.34.3", "-f", "-"];
      const documents = (await run("helm", args, { input })).stdout.split(/^---$/m);
      const deleted = documents
        .filter((text) => /^kind: "?(CustomResourceDefinition|Namespace|PersistentVolumeClaim)"?$/m.test(text))
        .filter((text) => !/^ {4}"?helm.sh\/resource-policy"?: "?keep"?$/m.test(text));
      expect(deleted.map((text) => /^ {2}name: (.*)/m.exec(text)?.[1])).toEqual([]);
    },
  );
}

const podOf = ({ workloads }) => workloads[0].spec.template.spec;
const selectedBy = (pod) =>
  pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.map(
    ({ matchExpressions }) => matchExpressions[0],
  );

withChart("nvidia-device-plugin").concurrent(
  "the NVIDIA plugin finds tainted GPU nodes, by a label that they have",
  async () => {
    const on = async (kubernetesVersion) => podOf(await render("nvidia-device-plugin", {}, { kubernetesVersion }));
    const [current, older] = [await on("1.36"), await on("1.34")];
    const keysOf = (pod) => selectedBy(pod).map(({ key }) => key);
    expect(current.tolerations).toEqual([{ operator: "Exists" }]);
    expect(keysOf(current)).toContain("nvidia.com/gpu.present");
    expect(keysOf(older)).toEqual([...keysOf(current), "karpenter.k8s.aws/instance-gpu-manufacturer"]);
  },
);

withChart("aws-efa-device-plugin").concurrent(
  "the EFA plugin runs on tainted p5 nodes, from its region's registry",
  async () => {
    const pod = podOf(await render("aws-efa-device-plugin", {}, { region: "cn-north-1" }));
    expect(pod.containers[0].image).toMatch(/^918309763551\.dkr\.ecr\.cn-north-1\.amazonaws\.com\.cn\/eks\//);
    expect(pod.tolerations).toContainEqual({ operator: "Exists" });
    expect(selectedBy(pod)[0].values).toContain("p5.48xlarge");
  },
);

withChart("aws-for-fluent-bit").concurrent("Fluent Bit writes to the cluster's log group, in its region", async () => {
  const { one } = await render("aws-for-fluent-bit");
  expect(one("ConfigMap").data["fluent-bit.conf"]).toMatch(
    /region +eu-west-1\s+log_group_name +\/aws\/eks\/shop\/containers\s.*log_retention_days +30/s,
  );
});

withChart("kube-prometheus-stack").concurrent(
  "Prometheus reads every ServiceMonitor, and no managed control plane",
  async () => {
    const { one, objects } = await render("kube-prometheus-stack", { retention: "30d", storage: { size: "50Gi" } });
    const { spec } = one("Prometheus");
    expect([spec.serviceMonitorSelector, spec.serviceMonitorNamespaceSelector, spec.podMonitorSelector]).toEqual([
      {},
      {},
      {},
    ]);
    expect([spec.retention, spec.storage.volumeClaimTemplate.spec.resources.requests.storage]).toEqual(["30d", "50Gi"]);
    expect(objects.map(({ metadata }) => metadata.name).filter((name) => /etcd|scheduler/.test(name))).toEqual([]);
  },
);

withChart("envoy-gateway").concurrent("a Gateway's load balancer is internal by default", async () => {
  const { one } = await render("envoy-gateway", {}, { addons: ["aws-load-balancer-controller"] }, { mirrors: MIRRORS });
  const { kubernetes } = parseAllDocuments(one("ConfigMap").data["envoy-gateway.yaml"])[0]!.toJS().envoyProxy.provider;
  expect(kubernetes.envoyService.annotations).toMatchObject({
    "service.beta.kubernetes.io/aws-load-balancer-type": "external",
    "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal",
  });
  expect(kubernetes.envoyDeployment.container.image).toMatch(/^mirror\.example\.com\/docker\.io\/envoyproxy\/envoy:/);
});

withChart("keda").concurrent("KEDA listens on the ports that its definition states", async () => {
  const { workloads, objects } = await render("keda");
  const ports = workloads
    .flatMap(({ spec }) => spec.template.spec.containers[0].ports)
    .map(({ containerPort }) => containerPort);
  expect(ports).toEqual(expect.arrayContaining([...chosen("keda").definition.webhookPorts!]));
  expect(JSON.stringify(objects)).not.toContain("6443");
});

withChart("velero").concurrent(
  "Velero has a location in the bucket, the AWS plugin, and no credentials file",
  async () => {
    const { one, env } = await render("velero", { bucket: "shop-backups" });
    expect(one("BackupStorageLocation").spec).toMatchObject({
      provider: "aws",
      objectStorage: { bucket: "shop-backups", prefix: "shop" },
      config: { region: "eu-west-1" },
    });
    expect(one("VolumeSnapshotLocation").spec.provider).toBe("aws");
    expect(one("Deployment").spec.template.spec.initContainers[0].image).toContain("velero-plugin-for-aws");
    expect(env).not.toHaveProperty("AWS_SHARED_CREDENTIALS_FILE");
  },
);
