// Facts about EC2's instance types as of 2026-07-11, derived from the instance type reference of Karpenter's AWS
// provider (aws/karpenter-provider-aws, Apache-2.0), which is generated from EC2's DescribeInstanceTypes.

export const TABLE_DATE = "2026-07-11";

/**
 * One family a line: its name, processor maker and usual GiB for each vCPU; its traits; its sizes.
 * A size has the vCPUs that its name implies (medium 1, large 2, Nxlarge 4N), unless it reads `size=vCPUs/MiB`.
 * "xlarge" is cut to "x". Without the trait `xen`, a family runs on Nitro.
 */
export const FAMILIES = `
a1 aws 2; ; medium large x 2x 4x metal=16/32768
c1 intel 0.85; xen; medium=2/1740 x=8/7168
c3 intel 1.875; xen; large x 2x 4x 8x
c4 intel 1.875; xen; large x 2x 4x 8x=36/61440
c5 intel 2; ; large x 2x 4x 9x 12x 18x 24x metal=96/196608
c5a amd 2; enc; large x 2x 4x 8x 12x 16x 24x
c5ad amd 2; nvme enc; large x 2x 4x 8x 12x 16x 24x
c5d intel 2; nvme; large x 2x 4x 9x 12x 18x 24x metal=96/196608
c5n intel 2.625; enc; large x 2x 4x 9x=36/98304 18x=72/196608 metal=72/196608
c6a amd 2; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal=192/393216
c6g aws 2; ; medium large x 2x 4x 8x 12x 16x metal=64/131072
c6gd aws 2; nvme; medium large x 2x 4x 8x 12x 16x metal=64/131072
c6gn aws 2; enc; medium large x 2x 4x 8x 12x 16x
c6i intel 2; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/262144
c6id intel 2; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/262144
c6in intel 2; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/262144
c7a amd 2; enc; medium large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl
c7g aws 2; enc; medium large x 2x 4x 8x 12x 16x metal=64/131072
c7gd aws 2; nvme enc; medium large x 2x 4x 8x 12x 16x metal=64/131072
c7gn aws 2; enc; medium large x 2x 4x 8x 12x 16x metal=64/131072
c7i intel 2; enc; large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c7i-flex intel 2; enc; large x 2x 4x 8x 12x 16x
c8a amd 2; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c8g aws 2; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c8gb aws 2; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c8gd aws 2; nvme enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c8gn aws 2; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
c8i intel 2; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
c8i-flex intel 2; enc; large x 2x 4x 8x 12x 16x
c8ib intel 2; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
c8id intel 2; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
c8in intel 2; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
c8ine intel 2; enc; large x 2x 4x 8x 12x
c9g aws 2; enc; medium large x 2x 4x 8x 12x 16x 24x 48x metal-48xl
c9gd aws 2; nvme enc; medium large x 2x 4x 8x 12x 16x 24x 48x metal-48xl
d2 intel 7.625; xen; x 2x 4x 8x=36/249856
d3 intel 8; nvme enc; x 2x 4x 8x
d3en intel 4; nvme enc; x 2x 4x 6x 8x 12x
dl2q intel 8; enc accelerator=qualcomm/qualcomm-ai100; 24x
f2 amd 10.67; nvme enc; 6x=24/262144 12x=48/524288 48x=192/2097152
g4ad amd 4; nvme enc gpu=amd/radeon-pro-v520; x 2x 4x 8x 16x
g4dn intel 4; nvme enc gpu=nvidia/t4; x 2x 4x 8x 12x 16x metal=96/393216
g5 amd 4; nvme enc gpu=nvidia/a10g; x 2x 4x 8x 12x 16x 24x 48x
g5g aws 2; gpu=nvidia/t4g; x 2x 4x 8x 16x metal=64/131072
g6 amd 4; nvme enc gpu=nvidia/l4; x 2x 4x 8x 12x 16x 24x 48x
g6e amd 8; nvme enc gpu=nvidia/l40s; x 2x 4x 8x 12x 16x 24x 48x
g6f amd 4; nvme enc gpu=nvidia/l4; large x 2x 4x
g7 intel 4; nvme enc gpu=nvidia/rtx-pro-4500; 2x 4x 8x 12x 24x 48x
g7e intel 8; nvme enc gpu=nvidia/rtx-pro-server-6000; 2x 4x 8x 12x=48/524288 24x=96/1048576 48x=192/2097152
gr6 amd 8; nvme enc gpu=nvidia/l4; 4x 8x
gr6f amd 8; nvme enc gpu=nvidia/l4; 4x
h1 intel 4; xen; 2x 4x 8x 16x
hpc6a amd 4; enc; 48x=96/393216
hpc6id intel 16; nvme enc; 32x=64/1048576
hpc7a amd 4; enc; 12x=24/786432 24x=48/786432 48x=96/786432 96x=192/786432
hpc7g aws 2; enc; 4x=16/131072 8x=32/131072 16x
hpc8a amd 4; enc; 96x=192/786432
i2 intel 7.625; xen; x 2x 4x 8x
i3 intel 7.625; xen nvme; large x 2x 4x 8x 16x
i3en intel 8; nvme enc; large x 2x 3x 6x 12x 24x metal=96/786432
i4g aws 8; nvme enc; large x 2x 4x 8x 16x
i4i intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/1048576
i7i intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
i7ie intel 8; nvme enc; large x 2x 3x 6x 12x 18x 24x metal-24xl 48x metal-48xl
i8g aws 8; nvme enc; large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
i8ge aws 8; nvme enc; large x 2x 3x 6x 12x 18x 24x metal-24xl 48x metal-48xl
im4gn aws 4; nvme enc; large x 2x 4x 8x 16x
inf1 intel 2; enc accelerator=aws/inferentia; x 2x 6x 24x
inf2 amd 4; enc accelerator=aws/inferentia2; x 8x 24x 48x
is4gen aws 6; nvme enc; medium large x 2x 4x 8x
m1 intel 3.75; xen; small=1/1740 medium=1/3788 large x
m2 intel 8.55; xen; x=2/17510 2x=4/35020 4x=8/70041
m3 intel 3.75; xen; medium large x 2x
m4 intel 4; xen; large x 2x 4x 10x 16x
m5 intel 4; ; large x 2x 4x 8x 12x 16x 24x metal=96/393216
m5a amd 4; ; large x 2x 4x 8x 12x 16x 24x
m5ad amd 4; nvme; large x 2x 4x 8x 12x 16x 24x
m5d intel 4; nvme; large x 2x 4x 8x 12x 16x 24x metal=96/393216
m5dn intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x metal=96/393216
m5n intel 4; enc; large x 2x 4x 8x 12x 16x 24x metal=96/393216
m5zn intel 4; enc; large x 2x 3x 6x 12x metal=48/196608
m6a amd 4; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal=192/786432
m6g aws 4; ; medium large x 2x 4x 8x 12x 16x metal=64/262144
m6gd aws 4; nvme; medium large x 2x 4x 8x 12x 16x metal=64/262144
m6i intel 4; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/524288
m6id intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/524288
m6idn intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/524288
m6in intel 4; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/524288
m7a amd 4; enc; medium large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl
m7g aws 4; enc; medium large x 2x 4x 8x 12x 16x metal=64/262144
m7gd aws 4; nvme enc; medium large x 2x 4x 8x 12x 16x metal=64/262144
m7i intel 4; enc; large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m7i-flex intel 4; enc; large x 2x 4x 8x 12x 16x
m8a amd 4; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m8azn amd 4; enc; medium large x 3x 6x 12x metal-12xl 24x metal-24xl
m8g aws 4; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m8gb aws 4; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m8gd aws 4; nvme enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m8gn aws 4; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
m8i intel 4; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8i-flex intel 4; enc; large x 2x 4x 8x 12x 16x
m8ib intel 4; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8id intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8idb intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8idn intel 4; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8in intel 4; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
m8ine intel 4; enc; large x 2x 4x 8x 12x
m9g aws 4; enc; medium large x 2x 4x 8x 12x 16x 24x 48x metal-48xl
m9gd aws 4; nvme enc; medium large x 2x 4x 8x 12x 16x 24x 48x metal-48xl
p3dn intel 8; nvme enc gpu=nvidia/v100; 24x
p4d intel 12; nvme enc gpu=nvidia/a100; 24x
p4de intel 12; nvme enc gpu=nvidia/a100; 24x
p5 amd 16; nvme enc gpu=nvidia/h100; 4x 48x=192/2097152
p5e amd 10.67; nvme enc gpu=nvidia/h200; 48x=192/2097152
p5en intel 10.67; nvme enc gpu=nvidia/h200; 48x=192/2097152
p6-b200 intel 10.67; nvme enc gpu=nvidia/b200; 48x=192/2097152
p6-b300 intel 21.33; nvme enc gpu=nvidia/b300; 48x=192/4194304
r3 intel 7.625; xen; large=2/15360 x 2x 4x 8x
r4 intel 7.625; xen; large x 2x 4x 8x 16x
r5 intel 8; ; large x 2x 4x 8x 12x 16x 24x metal=96/786432
r5a amd 8; ; large x 2x 4x 8x 12x 16x 24x
r5ad amd 8; nvme; large x 2x 4x 8x 12x 16x 24x
r5b intel 8; ; large x 2x 4x 8x 12x 16x 24x metal=96/786432
r5d intel 8; nvme; large x 2x 4x 8x 12x 16x 24x metal=96/786432
r5dn intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x metal=96/786432
r5n intel 8; enc; large x 2x 4x 8x 12x 16x 24x metal=96/786432
r6a amd 8; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal=192/1572864
r6g aws 8; ; medium large x 2x 4x 8x 12x 16x metal=64/524288
r6gd aws 8; nvme; medium large x 2x 4x 8x 12x 16x metal=64/524288
r6i intel 8; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/1048576
r6id intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/1048576
r6idn intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/1048576
r6in intel 8; enc; large x 2x 4x 8x 12x 16x 24x 32x metal=128/1048576
r7a amd 8; enc; medium large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl
r7g aws 8; enc; medium large x 2x 4x 8x 12x 16x metal=64/524288
r7gd aws 8; nvme enc; medium large x 2x 4x 8x 12x 16x metal=64/524288
r7i intel 8; enc; large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r7iz intel 8; enc; large x 2x 4x 8x 12x 16x metal-16xl 32x metal-32xl
r8a amd 8; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r8g aws 8; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r8gb aws 8; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r8gd aws 8; nvme enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r8gn aws 8; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
r8i intel 8; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
r8i-flex intel 8; enc; large x 2x 4x 8x 12x 16x
r8ib intel 8; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
r8id intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
r8idb intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
r8idn intel 8; nvme enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
r8in intel 8; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 96x metal-96xl
t1 intel 0.61; xen; micro=1/627
t2 intel 4; xen; nano=1/512 micro=1/1024 small=1/2048 medium=2/4096 large x 2x
t3 intel 4; ; nano=2/512 micro=2/1024 small=2/2048 medium=2/4096 large x 2x
t3a amd 4; ; nano=2/512 micro=2/1024 small=2/2048 medium=2/4096 large x 2x
t4g aws 4; ; nano=2/512 micro=2/1024 small=2/2048 medium=2/4096 large x 2x
trn1 intel 4; nvme enc accelerator=aws/trainium; 2x 32x
trn1n intel 4; nvme enc accelerator=aws/trainium; 32x
trn2 intel 10.67; nvme enc accelerator=aws/trainium2; 48x=192/2097152
u-3tb1 intel 13.71; enc; 56x=224/3145728
u-6tb1 intel 27.43; enc; 56x=224/6291456 112x=448/6291456
u7i-12tb intel 13.71; enc; 224x=896/12582912
u7i-6tb intel 13.71; enc; 112x=448/6291456
u7i-8tb intel 18.29; enc; 112x=448/8388608
u7in-16tb intel 18.29; enc; 224x=896/16777216
u7in-24tb intel 27.43; enc; 224x=896/25165824
u7in-32tb intel 36.57; enc; 224x=896/33554432
vt1 intel 2; enc; 3x 6x 24x
x1 intel 15.25; xen; 16x 32x
x1e intel 30.5; xen; x 2x 4x 8x 16x 32x
x2gd aws 16; nvme; medium large x 2x 4x 8x 12x 16x metal=64/1048576
x2idn intel 16; nvme enc; 16x 24x 32x metal=128/2097152
x2iedn intel 32; nvme enc; x 2x 4x 8x 16x 24x 32x metal=128/4194304
x2iezn intel 32; enc; 2x 4x 6x 8x 12x metal=48/1572864
x8aedz amd 32; nvme enc; large x 3x 6x 12x metal-12xl 24x metal-24xl
x8g aws 16; enc; medium large x 2x 4x 8x 12x 16x 24x metal-24xl 48x metal-48xl
x8i intel 16; enc; large x 2x 4x 8x 12x 16x 24x 32x 48x metal-48xl 64x 96x metal-96xl
z1d intel 8; nvme; large x 2x 3x 6x 12x metal=48/393216
`;
