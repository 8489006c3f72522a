import { known, quote, type Rule } from "../../../../core";
import { aliasOf, isBefore, type ClassSubject } from "../subject";
import { predates } from "../../../upgrade";

const DATED = { form: /^v\d{8}$/, example: "v20240807" };
const RELEASES = new Map([
  ["al2", DATED],
  ["al2023", DATED],
  ["bottlerocket", { form: /^v?\d+\.\d+\.\d+(-\w+)?$/, example: "v1.20.4" }],
]);

export const noSuchImage: Rule<ClassSubject> = {
  name: "karpenter/no-such-image",
  severity: "error",
  summary:
    "An AMI alias has no image: `al2` from Kubernetes 1.33 on, `windows2025` before 1.35, a release from before the Kubernetes version, or a version in the wrong form.",
  *check({ nodeClass, cluster }) {
    const { family = "", version = "latest" } = aliasOf(nodeClass) ?? {};
    const kubernetes = known(cluster.kubernetesVersion);
    const path = ["amiSelectorTerms", 0, "alias"];
    if (family === "al2" && kubernetes !== undefined && !isBefore(kubernetes, "1.33")) {
      yield {
        path,
        message: `Amazon Linux 2 has no images for Kubernetes ${kubernetes}: 1.32 was its last.`,
        fix: 'Use "al2023@latest" or "bottlerocket@latest", and adapt any user data.',
      };
    }
    if (family === "windows2025" && isBefore(cluster.kubernetesVersion, "1.35")) {
      yield { path, message: "Windows Server 2025 needs Kubernetes 1.35 or later.", fix: 'Use "windows2022@latest".' };
    }
    if (family === "al2023" && predates(`${family}@${version}`, cluster.kubernetesVersion)) {
      yield {
        path,
        message: `This release is from before Kubernetes ${kubernetes} came to EKS, so Karpenter would find no image.`,
        fix: `Pin a newer release, or write "${family}@latest".`,
      };
    }
    const release = RELEASES.get(family);
    if (release && version !== "latest" && !release.form.test(version)) {
      yield {
        path,
        message: `No ${family} release is named like ${quote(version)}, so Karpenter would find no image.`,
        fix: release.form.test(`v${version}`)
          ? `Write "${family}@v${version}".`
          : `Write "${family}@latest", or a release such as "${family}@${release.example}".`,
      };
    }
  },
};
