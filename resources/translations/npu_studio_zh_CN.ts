<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
<context>
    <name>AccuracyPanel</name>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Signal to quantization noise: higher is better</source>
        <translation>信号量化噪声比：越高越好</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦相似度</translation>
    </message>
    <message>
        <source>Cosine similarity to float: 1 is the same direction</source>
        <translation>与浮点的余弦相似度：1 表示方向相同</translation>
    </message>
    <message>
        <source>Largest error</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>The largest absolute difference from float</source>
        <translation>与浮点相差的最大绝对值</translation>
    </message>
    <message>
        <source>Errors</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>Along the network, and from run to run</source>
        <translation>沿网络的误差，以及各次运行之间的对比</translation>
    </message>
    <message>
        <source>Tuning</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>The steps tried, and accuracy against latency</source>
        <translation>尝试过的步骤，以及精度与时延的关系</translation>
    </message>
    <message>
        <source>With the error of all layers before it</source>
        <translation>包含之前所有层的误差</translation>
    </message>
    <message>
        <source>The layer&apos;s own error, from exact inputs</source>
        <translation>输入无误差时，该层自身的误差</translation>
    </message>
    <message>
        <source>Worst layers</source>
        <translation>误差最大的层</translation>
    </message>
    <message>
        <source>Alone</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>Press F5 to see where along the network the error arises.</source>
        <translation>按 F5 查看误差出现在网络的哪个位置。</translation>
    </message>
    <message>
        <source>No runs yet</source>
        <translation>尚无运行记录</translation>
    </message>
    <message>
        <source>Click another run to see what differs.</source>
        <translation>点击另一次运行，查看两者的差异。</translation>
    </message>
    <message>
        <source>Change a setting and press F5. The two runs are then compared here.</source>
        <translation>修改一项设置后按 F5，即可在此对比两次运行。</translation>
    </message>
    <message>
        <source>┄ ○ Run {}</source>
        <translation>┄ ○ 运行 {}</translation>
    </message>
    <message>
        <source>That takes the source model and some samples.</source>
        <translation>对比需要原始模型和一些样本。</translation>
    </message>
    <message>
        <source>This run was not compared with float</source>
        <translation>本次运行未与浮点对比</translation>
    </message>
    <message>
        <source>━ Accumulated</source>
        <translation>━ 累积误差</translation>
    </message>
    <message>
        <source>● Layer alone</source>
        <translation>● 单层误差</translation>
    </message>
    <message>
        <source>Click a layer to select it. The wheel zooms.</source>
        <translation>点击选择层，滚轮缩放。</translation>
    </message>
    <message>
        <source>accumulated {}, alone {}</source>
        <translation>累积 {}，单层 {}</translation>
    </message>
    <message>
        <source>in run {}: {}, {}</source>
        <translation>运行 {} 中：{}，{}</translation>
    </message>
</context>
<context>
    <name>AgreementPlot</name>
    <message>
        <source>SQNR in running order. Under the dashed line a layer diverges.</source>
        <translation>按执行顺序排列的 SQNR。低于虚线的层视为不一致。</translation>
    </message>
    <message>
        <source>identical</source>
        <translation>完全一致</translation>
    </message>
</context>
<context>
    <name>Artist</name>
    <message>
        <source>missing: {}</source>
        <translation>缺失：{}</translation>
    </message>
    <message>
        <source>CPU: {}</source>
        <translation>CPU：{}</translation>
    </message>
    <message>
        <source>Double-click to unfold</source>
        <translation>双击展开</translation>
    </message>
    <message>
        <source>{} more</source>
        <translation>另有 {} 项</translation>
    </message>
</context>
<context>
    <name>Basis</name>
    <message>
        <source>{}MACs, at a clock of {:g} MHz.</source>
        <translation>{}MAC，时钟频率 {:g} MHz。</translation>
    </message>
    <message>
        <source>Before the NPU {}, the network {}, after it {}. Pipelined, each has a core of its own and the slowest sets the pace.</source>
        <translation>NPU 之前 {}，网络 {}，NPU 之后 {}。流水线运行时各占一个核，速度取决于最慢的一级。</translation>
    </message>
    <message>
        <source>The arena takes {}, of which at most {} is live at one time.</source>
        <translation>张量内存池占用 {}，其中同时使用的最多为 {}。</translation>
    </message>
    <message>
        <source>In a batch of {}, a sample takes about {} and moves {} of DRAM.</source>
        <translation>批大小为 {} 时，每个样本约需 {}，DRAM 读写量为 {}。</translation>
    </message>
</context>
<context>
    <name>BoardPanel</name>
    <message>
        <source>Choose dumps…</source>
        <translation>选择 dump…</translation>
    </message>
    <message>
        <source>The sample that the board ran</source>
        <translation>板端运行的样本</translation>
    </message>
    <message>
        <source>Read the folder again</source>
        <translation>重新读取文件夹</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Folder of dumps</source>
        <translation>dump 文件夹</translation>
    </message>
    <message>
        <source>Read the folder again, or choose another.</source>
        <translation>请重新读取该文件夹，或另选一个。</translation>
    </message>
    <message>
        <source>The comparison was cancelled</source>
        <translation>比较已取消</translation>
    </message>
    <message>
        <source>Choose a folder of layer dumps to find the first layer where the board and the simulator differ: NNIE dumps, TIDL traces, Caffe text, .npy or raw files.</source>
        <translation>选择逐层 dump 所在的文件夹，找出板端与仿真器第一个不一致的层。支持 NNIE dump、TIDL trace、Caffe 文本、.npy 和裸数据文件。</translation>
    </message>
    <message>
        <source>No dumps chosen</source>
        <translation>尚未选择 dump</translation>
    </message>
    <message>
        <source>Press F5 to convert the network. The dumps are then set against it.</source>
        <translation>按 F5 转换网络，随后将 dump 与之比对。</translation>
    </message>
    <message>
        <source>Nothing is simulated yet</source>
        <translation>尚未仿真</translation>
    </message>
    <message>
        <source>Comparing…</source>
        <translation>正在比对…</translation>
    </message>
    <message>
        <source>The dumps cannot be compared</source>
        <translation>无法比对这些 dump</translation>
    </message>
    <message>
        <source>The first layer that diverges is {}</source>
        <translation>第一个不一致的层是 {}</translation>
    </message>
    <message>
        <source>No file could be paired</source>
        <translation>没有可配对的文件</translation>
    </message>
    <message>
        <source>Select a file, and choose its layer below.</source>
        <translation>选中一个文件，再在下方选择对应的层。</translation>
    </message>
    <message>
        <source>No compared layer diverges</source>
        <translation>已比对的层均无明显偏差</translation>
    </message>
    <message>
        <source>All are identical.</source>
        <translation>全部完全一致。</translation>
    </message>
    <message>
        <source>Small differences start at {}.</source>
        <translation>从 {} 开始有微小差异。</translation>
    </message>
    <message>
        <source>The dumps single out no sample: choose the right one above.</source>
        <translation>无法从 dump 确定样本：请在上方选择正确的样本。</translation>
    </message>
    <message>
        <source>Files not compared: {}, at the end of the table.</source>
        <translation>未比对的文件：{} 个，列于表格末尾。</translation>
    </message>
    <message>
        <source>Find the sample</source>
        <translation>自动查找样本</translation>
    </message>
    <message>
        <source>Found: {}</source>
        <translation>已找到：{}</translation>
    </message>
    <message>
        <source>Assumed: {}</source>
        <translation>假定为：{}</translation>
    </message>
</context>
<context>
    <name>Canvas</name>
    <message>
        <source>Layer graph</source>
        <translation>网络图</translation>
    </message>
    <message>
        <source>These layers repeat. Click to fold them into one box.</source>
        <translation>这些层重复出现。点击可折叠为一个框。</translation>
    </message>
</context>
<context>
    <name>ChangeList</name>
    <message>
        <source>Changes</source>
        <translation>变化</translation>
    </message>
    <message>
        <source>Changes from run {} to run {}</source>
        <translation>从运行 {} 到运行 {} 的变化</translation>
    </message>
    <message>
        <source>Run {}</source>
        <translation>运行 {}</translation>
    </message>
    <message>
        <source>default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>The same settings and files</source>
        <translation>设置和文件均相同</translation>
    </message>
    <message>
        <source>Output SQNR</source>
        <translation>输出 SQNR</translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>Latency</source>
        <translation>时延</translation>
    </message>
    <message>
        <source>Layers whose own error changed most</source>
        <translation>单层误差变化最大的层</translation>
    </message>
    <message>
        <source>Layers only in run {}: {}</source>
        <translation>仅运行 {} 中有的层：{}</translation>
    </message>
    <message>
        <source>Change</source>
        <translation>变化</translation>
    </message>
    <message>
        <source>Blue is better, and yellow is worse</source>
        <translation>蓝色表示变好，黄色表示变差</translation>
    </message>
</context>
<context>
    <name>ChangeTable</name>
    <message>
        <source>Worse</source>
        <translation>变差</translation>
    </message>
    <message>
        <source>Better</source>
        <translation>变好</translation>
    </message>
    <message>
        <source>Different</source>
        <translation>不同</translation>
    </message>
    <message>
        <source>Sample</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Effect</source>
        <translation>影响</translation>
    </message>
    <message>
        <source>Expected</source>
        <translation>期望值</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
</context>
<context>
    <name>ChannelGrid</name>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Each channel has its own colour scale.</source>
        <translation>每个通道使用各自的色标。</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>One colour scale for all: the vivid are the worst.</source>
        <translation>所有通道共用色标：越鲜艳误差越大。</translation>
    </message>
    <message>
        <source>Most error</source>
        <translation>误差最大</translation>
    </message>
    <message>
        <source>Lowest SQNR</source>
        <translation>SQNR 最低</translation>
    </message>
    <message>
        <source>In order</source>
        <translation>按序号</translation>
    </message>
    <message>
        <source>Most error: by each channel&apos;s share of the tensor&apos;s squared error.
Lowest SQNR: finds weak channels that get too few codes.</source>
        <translation>误差最大：按各通道占张量平方误差的比例排序。
SQNR 最低：找出分到码值过少的弱通道。</translation>
    </message>
</context>
<context>
    <name>ChipList</name>
    <message>
        <source>Not checked</source>
        <translation>未检查</translation>
    </message>
    <message>
        <source>✕ Cannot be simulated</source>
        <translation>✕ 无法仿真</translation>
    </message>
    <message>
        <source>Simulates, but its toolchain would refuse it</source>
        <translation>可以仿真，但其工具链会拒绝</translation>
    </message>
    <message>
        <source>✓ Fits. Layers on the CPU: {}</source>
        <translation>✓ 适配。CPU 上的层数：{}</translation>
    </message>
    <message>
        <source>✓ Fits, all on the NPU</source>
        <translation>✓ 适配，全部在 NPU 上</translation>
    </message>
</context>
<context>
    <name>ChipTable</name>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>No ({})</source>
        <translation>否 ({})</translation>
    </message>
    <message>
        <source>The vendor&apos;s toolchain takes the model as it is.</source>
        <translation>厂商工具链可直接接受该模型。</translation>
    </message>
    <message>
        <source>It simulates here, but the vendor&apos;s toolchain would refuse the model as it is. Errors: {}. They are under Problems while this is the job&apos;s chip.</source>
        <translation>可在此仿真，但厂商工具链会拒绝当前的模型。错误数：{}。将其设为任务的芯片后，可在“问题”中查看。</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Fits</source>
        <translation>适配</translation>
    </message>
    <message>
        <source>Whether the vendor&apos;s toolchain takes it, or else how many errors</source>
        <translation>厂商工具链是否接受；若不接受，给出错误数</translation>
    </message>
    <message>
        <source>On NPU</source>
        <translation>NPU 占比</translation>
    </message>
    <message>
        <source>The share of the MACs that runs on the NPU</source>
        <translation>在 NPU 上执行的 MAC 所占比例</translation>
    </message>
    <message>
        <source>Latency (logarithmic bars)</source>
        <translation>时延（对数坐标）</translation>
    </message>
    <message>
        <source>Where two ranges overlap, either chip may be the faster</source>
        <translation>两个区间重叠时，任一芯片都可能更快</translation>
    </message>
    <message>
        <source>Arena</source>
        <translation>内存池</translation>
    </message>
    <message>
        <source>DRAM for the tensors between layers</source>
        <translation>层间张量占用的 DRAM</translation>
    </message>
    <message>
        <source>Constants</source>
        <translation>常量</translation>
    </message>
    <message>
        <source>DRAM for the packed weights</source>
        <translation>打包后的权重占用的 DRAM</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>The worst output&apos;s signal to quantization noise: higher is better</source>
        <translation>最差输出的信号量化噪声比：越高越好</translation>
    </message>
</context>
<context>
    <name>ChipsPanel</name>
    <message>
        <source>Compare all chips</source>
        <translation>对比所有芯片</translation>
    </message>
    <message>
        <source>Compare converts the model for every chip, in 8 bits, and shows whether it fits, its latency, its memory and its error.</source>
        <translation>对比会以 8 位为每款芯片转换模型，并给出是否适配、时延、内存和误差。</translation>
    </message>
    <message>
        <source>Which chip suits this model?</source>
        <translation>哪款芯片适合这个模型？</translation>
    </message>
    <message>
        <source>Click a row to make it this job&apos;s chip.</source>
        <translation>点击一行，将其设为本任务的芯片。</translation>
    </message>
    <message>
        <source>The settings have changed since this comparison.</source>
        <translation>本次对比之后设置已更改。</translation>
    </message>
</context>
<context>
    <name>Choices</name>
    <message>
        <source>{} of {}</source>
        <translation>{} / {}</translation>
    </message>
    <message>
        <source>the job&apos;s</source>
        <translation>任务自身的设置</translation>
    </message>
</context>
<context>
    <name>CodingFacts</name>
    <message>
        <source>value = scale × (code − zero point)</source>
        <translation>数值 = 缩放系数 ×（码值 − 零点）</translation>
    </message>
    <message>
        <source>value = ±2^((k + offset) ÷ steps). A code is k and a sign bit.</source>
        <translation>数值 = ±2^((k + 偏移) ÷ 级数)。码值由 k 和符号位组成。</translation>
    </message>
    <message>
        <source>Steps per octave</source>
        <translation>每倍程级数</translation>
    </message>
    <message>
        <source>Offset</source>
        <translation>偏移</translation>
    </message>
    <message>
        <source>Scale</source>
        <translation>缩放系数</translation>
    </message>
    <message>
        <source>Zero point</source>
        <translation>零点</translation>
    </message>
    <message>
        <source>Not quantized</source>
        <translation>未量化</translation>
    </message>
    <message>
        <source>No code limits its range.</source>
        <translation>其范围不受码值限制。</translation>
    </message>
    <message>
        <source>What the codes can hold. With a scale for each channel, the widest.</source>
        <translation>码值能表示的范围。逐通道量化时取最宽者。</translation>
    </message>
    <message>
        <source>Range</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>Float values past this end of the range. Calibrate on more samples.</source>
        <translation>超出范围这一端的浮点值。请用更多样本校准。</translation>
    </message>
    <message>
        <source>Codes at an end of the range, unless that end stands for zero.</source>
        <translation>位于范围端点的码值，表示零的端点除外。</translation>
    </message>
    <message>
        <source>Values that are not zero in float, and are once quantized.</source>
        <translation>浮点时非零、量化后为零的值。</translation>
    </message>
    <message>
        <source>Few codes in use mean a range too wide: try a calibrator that clips.</source>
        <translation>用到的码值少，说明范围过宽：可尝试会截断的校准方法。</translation>
    </message>
    <message>
        <source>{} of {:,}</source>
        <translation>{} / {:,}</translation>
    </message>
    <message>
        <source>Clipped below</source>
        <translation>下限截断</translation>
    </message>
    <message>
        <source>Clipped above</source>
        <translation>上限截断</translation>
    </message>
    <message>
        <source>Saturated</source>
        <translation>饱和</translation>
    </message>
    <message>
        <source>Became zero</source>
        <translation>变为零</translation>
    </message>
    <message>
        <source>Codes used</source>
        <translation>已用码值</translation>
    </message>
</context>
<context>
    <name>ColorBar</name>
    <message>
        <source>A run adds error, time and memory to this list</source>
        <translation>运行后，此列表会增加误差、耗时和内存</translation>
    </message>
    <message>
        <source>Accumulated</source>
        <translation>累积</translation>
    </message>
    <message>
        <source>With the error of all layers before it</source>
        <translation>包含之前所有层的误差</translation>
    </message>
    <message>
        <source>Alone</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>The layer&apos;s own error, from exact inputs</source>
        <translation>输入无误差时，该层自身的误差</translation>
    </message>
    <message>
        <source>Placement</source>
        <translation>执行位置</translation>
    </message>
    <message>
        <source>Right-click a layer to mark it</source>
        <translation>右键点击层可添加标记</translation>
    </message>
    <message>
        <source>Error</source>
        <translation>误差</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>What each layer adds, as estimated</source>
        <translation>各层增加的耗时（估算）</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Inputs, output and weights together</source>
        <translation>输入、输出与权重之和</translation>
    </message>
    <message>
        <source>Colour</source>
        <translation>着色</translation>
    </message>
</context>
<context>
    <name>CommandBar</name>
    <message>
        <source>Save first: the command reads the files</source>
        <translation>请先保存：该命令读取的是文件</translation>
    </message>
    <message>
        <source>Copy this command, which does the same without a window</source>
        <translation>复制此命令，无需窗口即可完成同样的操作</translation>
    </message>
</context>
<context>
    <name>CommandLine</name>
    <message>
        <source>The same on the command line</source>
        <translation>等效的命令行</translation>
    </message>
    <message>
        <source>Command line</source>
        <translation>命令行</translation>
    </message>
    <message>
        <source>Copy the command</source>
        <translation>复制命令</translation>
    </message>
</context>
<context>
    <name>ConfigSettings</name>
    <message>
        <source>This file was not found.</source>
        <translation>找不到此文件。</translation>
    </message>
</context>
<context>
    <name>ConfigView</name>
    <message>
        <source>Form</source>
        <translation>表单</translation>
    </message>
    <message>
        <source>The config&apos;s keys, explained</source>
        <translation>配置项及其说明</translation>
    </message>
    <message>
        <source>Text</source>
        <translation>文本</translation>
    </message>
    <message>
        <source>The file as it will be saved. Ctrl+F searches it.</source>
        <translation>将要保存的文件内容。按 Ctrl+F 查找。</translation>
    </message>
    <message>
        <source>Add an input</source>
        <translation>添加输入</translation>
    </message>
    <message>
        <source>Locate…</source>
        <translation>定位…</translation>
    </message>
    <message>
        <source>This file was not found.</source>
        <translation>找不到此文件。</translation>
    </message>
    <message>
        <source>These files were not found. Locate one, and the others follow.</source>
        <translation>找不到这些文件。定位其中一个，其余的会随之找到。</translation>
    </message>
    <message>
        <source>Problems lists all {}.</source>
        <translation>“问题”中列出了全部 {} 个。</translation>
    </message>
    <message>
        <source>Locate {}</source>
        <translation>定位 {}</translation>
    </message>
</context>
<context>
    <name>ConstantFetcher</name>
    <message>
        <source>This layer runs in float, with the model&apos;s own numbers.</source>
        <translation>该层以浮点运行，使用模型原有的数值。</translation>
    </message>
    <message>
        <source>Nothing is quantized here</source>
        <translation>此处没有量化</translation>
    </message>
    <message>
        <source>Press F5 to run again.</source>
        <translation>按 F5 重新运行。</translation>
    </message>
    <message>
        <source>These tensors are no longer in memory</source>
        <translation>这些张量已不在内存中</translation>
    </message>
    <message>
        <source>This layer stores no such tensor</source>
        <translation>该层没有这种张量</translation>
    </message>
    <message>
        <source>Pick a convolution or a dense layer, or go back to Output.</source>
        <translation>请选择卷积层或全连接层，或切回“输出”。</translation>
    </message>
    <message>
        <source>No tensors to show</source>
        <translation>没有可显示的张量</translation>
    </message>
</context>
<context>
    <name>CurrentJob</name>
    <message>
        <source>Correct this in Settings first: {}</source>
        <translation>请先在“设置”中更正：{}</translation>
    </message>
</context>
<context>
    <name>CurvePlot</name>
    <message>
        <source>SQNR in dB</source>
        <translation>SQNR（dB）</translation>
    </message>
    <message>
        <source>Latency, against that in 8 bits</source>
        <translation>时延（相对于 8 位）</translation>
    </message>
</context>
<context>
    <name>Curves</name>
    <message>
        <source>Element</source>
        <translation>元素</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
</context>
<context>
    <name>Details</name>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>When each engine works. Drag to pan, scroll to zoom.</source>
        <translation>各引擎的工作时段。拖动平移，滚轮缩放。</translation>
    </message>
    <message>
        <source>Memory</source>
        <translation>内存</translation>
    </message>
    <message>
        <source>Each buffer&apos;s address against time</source>
        <translation>各缓冲区的地址随时间的分布</translation>
    </message>
    <message>
        <source>Instructions</source>
        <translation>指令</translation>
    </message>
    <message>
        <source>The instructions of the selected layer</source>
        <translation>所选层的指令</translation>
    </message>
    <message>
        <source>Calibration</source>
        <translation>估算依据</translation>
    </message>
    <message>
        <source>What stands behind the estimate</source>
        <translation>估算结果从何而来</translation>
    </message>
    <message>
        <source>Zoom out</source>
        <translation>缩小</translation>
    </message>
    <message>
        <source>Zoom in</source>
        <translation>放大</translation>
    </message>
    <message>
        <source>Zoom to the selected layer</source>
        <translation>缩放到所选层</translation>
    </message>
    <message>
        <source>Show the whole run</source>
        <translation>显示整个运行过程</translation>
    </message>
    <message>
        <source>Loading…</source>
        <translation>正在加载…</translation>
    </message>
    <message>
        <source>Select a layer to read its instructions.</source>
        <translation>选择一层以查看其指令。</translation>
    </message>
</context>
<context>
    <name>DiagnosisPanel</name>
    <message>
        <source>Fix all</source>
        <translation>全部修复</translation>
    </message>
    <message>
        <source>Findings: {}</source>
        <translation>发现的问题：{}</translation>
    </message>
    <message>
        <source>Click Convert and simulate, or press F5.</source>
        <translation>点击“转换并仿真”，或按 F5。</translation>
    </message>
    <message>
        <source>No results yet</source>
        <translation>尚无结果</translation>
    </message>
    <message>
        <source>That takes a source model and test samples.</source>
        <translation>这需要源模型和测试样本。</translation>
    </message>
    <message>
        <source>Nothing was compared with float</source>
        <translation>未与浮点比较</translation>
    </message>
    <message>
        <source>No known fault costs this run accuracy. Accuracy has each layer&apos;s error, and Tune there tries to win some back.</source>
        <translation>未发现影响本次运行精度的已知问题。“精度”视图列出各层误差，其中的“调优”可尝试挽回部分精度。</translation>
    </message>
    <message>
        <source>No findings</source>
        <translation>未发现问题</translation>
    </message>
    <message>
        <source>Output SQNR</source>
        <translation>输出 SQNR</translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>The fix is applied. Save keeps it, and Undo takes it back.</source>
        <translation>已应用修复。保存即可保留，撤销即可还原。</translation>
    </message>
    <message>
        <source>✓ No longer found: {}</source>
        <translation>✓ 已消除：{}</translation>
    </message>
    <message>
        <source>This result is out of date. Press F5 to run again.</source>
        <translation>此结果已过期。按 F5 重新运行。</translation>
    </message>
    <message>
        <source>a fix</source>
        <translation>修复</translation>
    </message>
</context>
<context>
    <name>Document</name>
    <message>
        <source>Laying out the graph…</source>
        <translation>正在布局网络图…</translation>
    </message>
    <message>
        <source>Reading the model…</source>
        <translation>正在读取模型…</translation>
    </message>
    <message>
        <source>duplicating a job</source>
        <translation>复制任务</translation>
    </message>
    <message>
        <source>deleting a job</source>
        <translation>删除任务</translation>
    </message>
    <message>
        <source>this file has changed, and is read anew: try again</source>
        <translation>此文件已更改，现已重新读取：请重试</translation>
    </message>
    <message>
        <source>a mark</source>
        <translation>标记</translation>
    </message>
    <message>
        <source>{} has been edited</source>
        <translation>{} 已被编辑</translation>
    </message>
</context>
<context>
    <name>Draft</name>
    <message>
        <source>Model or config</source>
        <translation>模型或配置</translation>
    </message>
    <message>
        <source>An .onnx, .tflite, .pb, .tmfile or Caffe .prototxt, or an NNIE or TIDL config.</source>
        <translation>.onnx、.tflite、.pb、.tmfile、Caffe .prototxt，或 NNIE、TIDL 配置文件。</translation>
    </message>
    <message>
        <source>Project folder</source>
        <translation>项目文件夹</translation>
    </message>
    <message>
        <source>Holds project.toml and what is built. Your files stay where they are.</source>
        <translation>存放 project.toml 和生成的文件。你的文件保留在原处。</translation>
    </message>
</context>
<context>
    <name>EditorPanel</name>
    <message>
        <source>Find (Ctrl+F)</source>
        <translation>查找 (Ctrl+F)</translation>
    </message>
    <message>
        <source>This model cannot be edited as text</source>
        <translation>此模型不能作为文本编辑</translation>
    </message>
    <message>
        <source>To cut it or pin a dimension, set Outputs or Input shape in Settings. To mark a layer, right-click it in the graph. For other changes, export it again.</source>
        <translation>要截取模型或固定维度，请在“设置”中填写“输出节点”或“输入形状”。要标记某层，请在网络图中右键点击它。其他修改需重新导出模型。</translation>
    </message>
    <message>
        <source>There is no prototxt to edit</source>
        <translation>没有可编辑的 prototxt</translation>
    </message>
    <message>
        <source>Name a Caffe .prototxt as the model in Settings. A vendor config is edited there too.</source>
        <translation>请在“设置”中将模型设为 Caffe .prototxt。厂商配置也在那里编辑。</translation>
    </message>
    <message>
        <source>Line {}, column {}</source>
        <translation>第 {} 行，第 {} 列</translation>
    </message>
</context>
<context>
    <name>Edits</name>
    <message>
        <source>recovery</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>another program has changed this file: reload it, or keep yours</source>
        <translation>其他程序已修改此文件：请重新加载，或保留你的版本</translation>
    </message>
    <message>
        <source>reloading {}</source>
        <translation>重新加载 {}</translation>
    </message>
</context>
<context>
    <name>Engine</name>
    <message>
        <source>DRAM arena</source>
        <translation>DRAM 内存池</translation>
    </message>
    <message>
        <source>DRAM constants</source>
        <translation>DRAM 常量</translation>
    </message>
    <message>
        <source>Raw, 0 to 255</source>
        <translation>原始值，0 至 255</translation>
    </message>
    <message>
        <source>0 to 1</source>
        <translation>0 至 1</translation>
    </message>
    <message>
        <source>TensorFlow, Inception: -1 to 1</source>
        <translation>TensorFlow、Inception：-1 至 1</translation>
    </message>
    <message>
        <source>torchvision</source>
        <translation>torchvision</translation>
    </message>
    <message>
        <source>Caffe ImageNet</source>
        <translation>Caffe ImageNet</translation>
    </message>
    <message>
        <source>Caffe MobileNet, DenseNet</source>
        <translation>Caffe MobileNet、DenseNet</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>The .caffemodel of a Caffe net.</source>
        <translation>Caffe 网络的 .caffemodel 文件。</translation>
    </message>
    <message>
        <source>Input shape</source>
        <translation>输入形状</translation>
    </message>
    <message>
        <source>Pins dimensions that the model leaves open: 1, 3, 224, 224.</source>
        <translation>固定模型中的动态维度：1, 3, 224, 224。</translation>
    </message>
    <message>
        <source>Constant inputs</source>
        <translation>常量输入</translation>
    </message>
    <message>
        <source>Inputs of an ONNX model that hold one fixed number: sr=16000.</source>
        <translation>ONNX 模型中取固定数值的输入：sr=16000。</translation>
    </message>
    <message>
        <source>Start at</source>
        <translation>起始位置</translation>
    </message>
    <message>
        <source>Tensors or layers whose results become the network&apos;s inputs.</source>
        <translation>这些张量或层的结果将作为网络的输入。</translation>
    </message>
    <message>
        <source>Outputs</source>
        <translation>输出节点</translation>
    </message>
    <message>
        <source>Cut the model at these tensors or layers.</source>
        <translation>在这些张量或层处截取模型。</translation>
    </message>
    <message>
        <source>Extra outputs</source>
        <translation>额外输出</translation>
    </message>
    <message>
        <source>Inner tensors or layers to report beside the outputs.</source>
        <translation>除输出外还要上报的中间张量或层。</translation>
    </message>
    <message>
        <source>Calibration samples</source>
        <translation>校准样本</translation>
    </message>
    <message>
        <source>Typical inputs, from which ranges are measured: a folder, a list file, a picture, or a .npy, .npz or raw tensor file.</source>
        <translation>用于统计范围的典型输入：文件夹、列表文件、图片，或 .npy、.npz、裸张量文件。</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Test samples</source>
        <translation>测试样本</translation>
    </message>
    <message>
        <source>Inputs to simulate and compare with float, in the same forms. Without them the calibration samples are used.</source>
        <translation>用于仿真并与浮点对比的输入，形式与校准样本相同。留空则使用校准样本。</translation>
    </message>
    <message>
        <source>Labels</source>
        <translation>标签</translation>
    </message>
    <message>
        <source>Calibration table</source>
        <translation>校准表</translation>
    </message>
    <message>
        <source>NVIDIA&apos;s calibration JSON or a TensorRT cache, in place of calibration samples.</source>
        <translation>NVIDIA 的校准 JSON 或 TensorRT 缓存，可代替校准样本。</translation>
    </message>
    <message>
        <source>Raw element type</source>
        <translation>裸数据元素类型</translation>
    </message>
    <message>
        <source>The little-endian type of .raw and .bin files.</source>
        <translation>.raw 和 .bin 文件的数据类型（小端）。</translation>
    </message>
    <message>
        <source>Sample file format</source>
        <translation>样本文件格式</translation>
    </message>
    <message>
        <source>What the sample files hold, where their names do not say: a list of files, raw tensors, or one tensor of numbers on each line.</source>
        <translation>无法从文件名判断时，指明样本文件的内容：文件列表、裸张量，或每行一个张量的数值。</translation>
    </message>
    <message>
        <source>Calibration limit</source>
        <translation>校准样本上限</translation>
    </message>
    <message>
        <source>Use no more than this many calibration samples.</source>
        <translation>最多使用这么多个校准样本。</translation>
    </message>
    <message>
        <source>Test limit</source>
        <translation>测试样本上限</translation>
    </message>
    <message>
        <source>Simulate and compare no more than this many test samples.</source>
        <translation>最多仿真并对比这么多个测试样本。</translation>
    </message>
    <message>
        <source>Mean image</source>
        <translation>均值图像</translation>
    </message>
    <message>
        <source>A Caffe .binaryproto, subtracted pixel by pixel in place of the mean.</source>
        <translation>Caffe .binaryproto 文件，代替均值逐像素相减。</translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation>预处理</translation>
    </message>
    <message>
        <source>Colour order</source>
        <translation>颜色顺序</translation>
    </message>
    <message>
        <source>What the network expects. Most Caffe nets take BGR.</source>
        <translation>网络要求的顺序。多数 Caffe 网络使用 BGR。</translation>
    </message>
    <message>
        <source>Layout</source>
        <translation>数据排布</translation>
    </message>
    <message>
        <source>Where the input has its channels.</source>
        <translation>通道维在输入中的位置。</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Channels first (NCHW)</source>
        <translation>通道在前 (NCHW)</translation>
    </message>
    <message>
        <source>Channels last (NHWC)</source>
        <translation>通道在后 (NHWC)</translation>
    </message>
    <message>
        <source>Resize</source>
        <translation>缩放方式</translation>
    </message>
    <message>
        <source>Stretch</source>
        <translation>拉伸</translation>
    </message>
    <message>
        <source>Fit the shorter side</source>
        <translation>按短边缩放</translation>
    </message>
    <message>
        <source>Crop only</source>
        <translation>仅裁剪</translation>
    </message>
    <message>
        <source>Size before the crop</source>
        <translation>裁剪前尺寸</translation>
    </message>
    <message>
        <source>One number, or height and width. By default it is the input&apos;s own size.</source>
        <translation>一个数，或高和宽。默认为输入本身的尺寸。</translation>
    </message>
    <message>
        <source>Mean</source>
        <translation>均值</translation>
    </message>
    <message>
        <source>Subtracted from pixels of 0 to 255: one number, or one per channel in colour order.</source>
        <translation>从 0 至 255 的像素值中减去：一个数，或按颜色顺序每通道一个。</translation>
    </message>
    <message>
        <source>Scale</source>
        <translation>缩放系数</translation>
    </message>
    <message>
        <source>Multiplies each pixel after the mean is subtracted: one number, or one per channel.</source>
        <translation>减去均值后与每个像素相乘：一个数，或每通道一个。</translation>
    </message>
    <message>
        <source>Pixel format</source>
        <translation>像素格式</translation>
    </message>
    <message>
        <source>How the board receives pictures. YUV loses colour detail, here as there.</source>
        <translation>板端接收图片的格式。YUV 会损失色彩细节，仿真与板端皆然。</translation>
    </message>
    <message>
        <source>Target</source>
        <translation>目标芯片</translation>
    </message>
    <message>
        <source>Quantization</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Precision</source>
        <translation>量化精度</translation>
    </message>
    <message>
        <source>Bits of each activation.</source>
        <translation>每个激活值的位数。</translation>
    </message>
    <message>
        <source>8 bits</source>
        <translation>8 位</translation>
    </message>
    <message>
        <source>16 bits</source>
        <translation>16 位</translation>
    </message>
    <message>
        <source>16 bits where they pay</source>
        <translation>在值得之处使用 16 位</translation>
    </message>
    <message>
        <source>16 bits in layers marked _hp</source>
        <translation>标记 _hp 的层使用 16 位</translation>
    </message>
    <message>
        <source>Effort</source>
        <translation>优化力度</translation>
    </message>
    <message>
        <source>Best also equalizes channels and fits the weights&apos; rounding to the samples. It changes the weights, so the board needs the exported model.</source>
        <translation>“最佳精度”还会均衡各通道，并按样本拟合权重的舍入。它会改变权重，因此板端需要使用导出的模型。</translation>
    </message>
    <message>
        <source>Fast</source>
        <translation>快速</translation>
    </message>
    <message>
        <source>Best accuracy</source>
        <translation>最佳精度</translation>
    </message>
    <message>
        <source>Latency budget</source>
        <translation>时延预算</translation>
    </message>
    <message>
        <source>With precision auto: the most latency, as a multiple of that in 8 bits. It is 1.3 unless an accuracy goal is set.</source>
        <translation>精度为 auto 时允许的最大时延，以 8 位时延的倍数计。未设置精度目标时为 1.3。</translation>
    </message>
    <message>
        <source>Accuracy goal</source>
        <translation>精度目标</translation>
    </message>
    <message>
        <source>With precision auto: the outputs&apos; SQNR, in dB, at which no more layers are widened.</source>
        <translation>精度为 auto 时，输出的 SQNR（dB）达到此值后不再加宽更多的层。</translation>
    </message>
    <message>
        <source>Calibrator</source>
        <translation>校准方法</translation>
    </message>
    <message>
        <source>How a range is chosen: the extremes, a percentile, the least KL divergence, or the least squared error. The default depends on the target.</source>
        <translation>确定范围的方式：极值、百分位、KL 散度最小或平方误差最小。默认值取决于目标芯片。</translation>
    </message>
    <message>
        <source>Minimum and maximum</source>
        <translation>最小值和最大值</translation>
    </message>
    <message>
        <source>Percentile</source>
        <translation>百分位</translation>
    </message>
    <message>
        <source>Least KL divergence</source>
        <translation>KL 散度最小</translation>
    </message>
    <message>
        <source>Least squared error</source>
        <translation>平方误差最小</translation>
    </message>
    <message>
        <source>The share of values that the percentile calibrator keeps in range.</source>
        <translation>百分位校准保留在范围内的数值比例。</translation>
    </message>
    <message>
        <source>Toolchain</source>
        <translation>工具链</translation>
    </message>
    <message>
        <source>For a chip that has several. NVDLA has nvidia, the default, and tengine.</source>
        <translation>用于有多套工具链的芯片。NVDLA 有 nvidia（默认）和 tengine。</translation>
    </message>
    <message>
        <source>Weight scales</source>
        <translation>权重缩放系数</translation>
    </message>
    <message>
        <source>The default is the target&apos;s own.</source>
        <translation>默认由目标芯片决定。</translation>
    </message>
    <message>
        <source>One for each layer</source>
        <translation>逐层</translation>
    </message>
    <message>
        <source>One for each layer, a power of two</source>
        <translation>逐层，取 2 的幂</translation>
    </message>
    <message>
        <source>One for each channel</source>
        <translation>逐通道</translation>
    </message>
    <message>
        <source>Weight bits</source>
        <translation>权重位数</translation>
    </message>
    <message>
        <source>Fewer bits than the stored 8 or 16, on TI&apos;s chips.</source>
        <translation>在 TI 芯片上，使用比存储的 8 位或 16 位更少的位数。</translation>
    </message>
    <message>
        <source>Sparsity</source>
        <translation>稀疏度</translation>
    </message>
    <message>
        <source>The share of each dense layer&apos;s weights, the smallest, that is set to zero.</source>
        <translation>每个全连接层中置零的权重比例，从最小的开始。</translation>
    </message>
    <message>
        <source>16-bit inputs</source>
        <translation>16 位输入</translation>
    </message>
    <message>
        <source>Layers that read 16 bits.</source>
        <translation>以 16 位读取输入的层。</translation>
    </message>
    <message>
        <source>16-bit outputs</source>
        <translation>16 位输出</translation>
    </message>
    <message>
        <source>Layers that write 16 bits.</source>
        <translation>以 16 位写出结果的层。</translation>
    </message>
    <message>
        <source>16-bit weights</source>
        <translation>16 位权重</translation>
    </message>
    <message>
        <source>Layers whose weights have 16 bits.</source>
        <translation>权重为 16 位的层。</translation>
    </message>
    <message>
        <source>Ranges</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>The lowest and highest value of a layer&apos;s output: conv1=-2:6.</source>
        <translation>某层输出的最小值和最大值：conv1=-2:6。</translation>
    </message>
    <message>
        <source>CPU layers</source>
        <translation>CPU 层</translation>
    </message>
    <message>
        <source>Layers to keep on the CPU, in float.</source>
        <translation>留在 CPU 上以浮点运行的层。</translation>
    </message>
    <message>
        <source>CPU layer types</source>
        <translation>CPU 算子类型</translation>
    </message>
    <message>
        <source>Types of layer to keep on the CPU: MaxPool, Softmax.</source>
        <translation>留在 CPU 上的算子类型：MaxPool, Softmax。</translation>
    </message>
    <message>
        <source>Substitutions</source>
        <translation>算子替换</translation>
    </message>
    <message>
        <source>Replacements that change what the network computes, such as relu6_to_relu. The diagnosis offers those that help, with their cost.</source>
        <translation>会改变网络计算结果的替换，如 relu6_to_relu。诊断会给出有帮助的替换及其代价。</translation>
    </message>
    <message>
        <source>Best classes</source>
        <translation>候选类别数</translation>
    </message>
    <message>
        <source>How many a classifier lists.</source>
        <translation>分类器列出的类别个数。</translation>
    </message>
    <message>
        <source>R-CNN&apos;s regions, scores and moves</source>
        <translation>R-CNN 的候选区域、得分和偏移</translation>
    </message>
    <message>
        <source>Candidate limit</source>
        <translation>候选框上限</translation>
    </message>
    <message>
        <source>Compare no more than this many boxes of each class.</source>
        <translation>每个类别最多比较这么多个框。</translation>
    </message>
    <message>
        <source>Clip boxes</source>
        <translation>裁剪检测框</translation>
    </message>
    <message>
        <source>Cut boxes at the picture&apos;s edges.</source>
        <translation>在图片边缘处裁剪检测框。</translation>
    </message>
    <message>
        <source>Compiled file</source>
        <translation>编译文件</translation>
    </message>
    <message>
        <source>By default build/NAME.npu in the project&apos;s folder.</source>
        <translation>默认为项目文件夹中的 build/NAME.npu。</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>Job name</source>
        <translation>任务名称</translation>
    </message>
    <message>
        <source>Names the job&apos;s files.</source>
        <translation>用于命名该任务的文件。</translation>
    </message>
    <message>
        <source>Log level</source>
        <translation>日志级别</translation>
    </message>
    <message>
        <source>0 main steps, 1 files and settings, 2 each layer, 3 everything.</source>
        <translation>0 主要步骤，1 文件和设置，2 逐层信息，3 全部。</translation>
    </message>
    <message>
        <source>Mode</source>
        <translation>模式</translation>
    </message>
    <message>
        <source>Simulate layer by layer, or execute the compiled instructions.</source>
        <translation>逐层仿真，或执行编译出的指令。</translation>
    </message>
    <message>
        <source>Batch</source>
        <translation>批大小</translation>
    </message>
    <message>
        <source>How many samples the chip takes in one call.</source>
        <translation>芯片一次调用处理的样本数。</translation>
    </message>
    <message>
        <source>Row alignment</source>
        <translation>行对齐</translation>
    </message>
    <message>
        <source>Bytes that each row of a tensor is padded to.</source>
        <translation>张量每行对齐到的字节数。</translation>
    </message>
    <message>
        <source>Vendor config</source>
        <translation>厂商配置</translation>
    </message>
    <message>
        <source>An NNIE or TIDL config that states the job. The job&apos;s own settings override it.</source>
        <translation>描述该任务的 NNIE 或 TIDL 配置文件。任务自身的设置优先。</translation>
    </message>
    <message>
        <source>Root folder</source>
        <translation>根文件夹</translation>
    </message>
    <message>
        <source>Where the config&apos;s relative paths start. By default it is searched for.</source>
        <translation>配置中相对路径的起点。默认自动查找。</translation>
    </message>
    <message>
        <source>NNIE mapper config</source>
        <translation>NNIE mapper 配置</translation>
    </message>
    <message>
        <source>Prototxt</source>
        <translation>Prototxt</translation>
    </message>
    <message>
        <source>The Caffe net, with its marks.</source>
        <translation>Caffe 网络及其标记。</translation>
    </message>
    <message>
        <source>The net&apos;s trained weights.</source>
        <translation>网络训练好的权重。</translation>
    </message>
    <message>
        <source>`is_check_prototxt` is 0</source>
        <translation>`is_check_prototxt` 为 0</translation>
    </message>
    <message>
        <source>Net type</source>
        <translation>网络类型</translation>
    </message>
    <message>
        <source>CNN</source>
        <translation>CNN</translation>
    </message>
    <message>
        <source>With ROI pooling</source>
        <translation>含 ROI 池化</translation>
    </message>
    <message>
        <source>Recurrent</source>
        <translation>循环网络</translation>
    </message>
    <message>
        <source>Only check</source>
        <translation>仅检查</translation>
    </message>
    <message>
        <source>Check the prototxt against the chip&apos;s limits, and convert nothing.</source>
        <translation>只按芯片限制检查 prototxt，不做转换。</translation>
    </message>
    <message>
        <source>Off</source>
        <translation>关</translation>
    </message>
    <message>
        <source>On</source>
        <translation>开</translation>
    </message>
    <message>
        <source>Image list</source>
        <translation>图片列表</translation>
    </message>
    <message>
        <source>Calibration data: a picture&apos;s path on each line, or a feature map&apos;s numbers.</source>
        <translation>校准数据：每行一个图片路径，或一个特征图的数值。</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>Image type</source>
        <translation>图像类型</translation>
    </message>
    <message>
        <source>How the board receives this input. YUV loses colour detail.</source>
        <translation>板端接收此输入的格式。YUV 会损失色彩细节。</translation>
    </message>
    <message>
        <source>Feature map</source>
        <translation>特征图</translation>
    </message>
    <message>
        <source>Grey or colour</source>
        <translation>灰度或彩色</translation>
    </message>
    <message>
        <source>YUV420SP</source>
        <translation>YUV420SP</translation>
    </message>
    <message>
        <source>YUV422SP</source>
        <translation>YUV422SP</translation>
    </message>
    <message>
        <source>The order in which the net receives the channels.</source>
        <translation>网络接收各通道的顺序。</translation>
    </message>
    <message>
        <source>`image_type` is 1, 3 or 5</source>
        <translation>`image_type` 为 1、3 或 5</translation>
    </message>
    <message>
        <source>What is done to pixels of 0 to 255. Feature maps take none.</source>
        <translation>对 0 至 255 的像素值所做的处理。特征图不做处理。</translation>
    </message>
    <message>
        <source>None</source>
        <translation>无</translation>
    </message>
    <message>
        <source>Subtract a mean image</source>
        <translation>减均值图像</translation>
    </message>
    <message>
        <source>Subtract channel means</source>
        <translation>减通道均值</translation>
    </message>
    <message>
        <source>Subtract a mean image, then scale</source>
        <translation>减均值图像后缩放</translation>
    </message>
    <message>
        <source>Subtract channel means, then scale</source>
        <translation>减通道均值后缩放</translation>
    </message>
    <message>
        <source>Mean file</source>
        <translation>均值文件</translation>
    </message>
    <message>
        <source>A .binaryproto mean image, or text with a mean on each line in the net&apos;s channel order. Write null where there is none.</source>
        <translation>.binaryproto 均值图像，或按网络通道顺序每行一个均值的文本。没有则填 null。</translation>
    </message>
    <message>
        <source>`norm_type` is 1, 2, 4 or 5</source>
        <translation>`norm_type` 为 1、2、4 或 5</translation>
    </message>
    <message>
        <source>Multiplies each pixel after the mean is subtracted.</source>
        <translation>减去均值后与每个像素相乘。</translation>
    </message>
    <message>
        <source>`norm_type` is 3, 4 or 5</source>
        <translation>`norm_type` 为 3、4 或 5</translation>
    </message>
    <message>
        <source>Dump picture</source>
        <translation>dump 图片</translation>
    </message>
    <message>
        <source>Read only by RuyiStudio&apos;s Caffe dump script. It has no effect on the mapper, or here.</source>
        <translation>仅供 RuyiStudio 的 Caffe dump 脚本读取，对 mapper 和本软件均无影响。</translation>
    </message>
    <message>
        <source>Compile mode</source>
        <translation>编译模式</translation>
    </message>
    <message>
        <source>8 bits, 16 bits, or 16 bits only in layers marked _hp.</source>
        <translation>8 位、16 位，或仅标记 _hp 的层使用 16 位。</translation>
    </message>
    <message>
        <source>Mapper</source>
        <translation>Mapper</translation>
    </message>
    <message>
        <source>Low bandwidth</source>
        <translation>低带宽</translation>
    </message>
    <message>
        <source>High precision</source>
        <translation>高精度</translation>
    </message>
    <message>
        <source>User specified</source>
        <translation>用户指定</translation>
    </message>
    <message>
        <source>Built for</source>
        <translation>编译目标</translation>
    </message>
    <message>
        <source>The chip and its instruction simulator, or the functional simulator.</source>
        <translation>芯片及其指令仿真，或功能仿真。</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Functional simulation</source>
        <translation>功能仿真</translation>
    </message>
    <message>
        <source>Pictures in one call. 0 and 1 both mean one.</source>
        <translation>一次调用处理的图片数。0 和 1 都表示一张。</translation>
    </message>
    <message>
        <source>The share of InnerProduct weights, the smallest, that is set to zero.</source>
        <translation>InnerProduct 权重中置零的比例，从最小的开始。</translation>
    </message>
    <message>
        <source>Weight storage</source>
        <translation>权重存储</translation>
    </message>
    <message>
        <source>Changes no result. Weights are stored uncompressed here.</source>
        <translation>不影响结果。本软件存储权重时不压缩。</translation>
    </message>
    <message>
        <source>Compressed</source>
        <translation>压缩</translation>
    </message>
    <message>
        <source>Not compressed</source>
        <translation>不压缩</translation>
    </message>
    <message>
        <source>What each row of a tensor is padded to.</source>
        <translation>张量每行对齐到的大小。</translation>
    </message>
    <message>
        <source>16 bytes, for DDR3</source>
        <translation>16 字节，用于 DDR3</translation>
    </message>
    <message>
        <source>32 bytes, for DDR4</source>
        <translation>32 字节，用于 DDR4</translation>
    </message>
    <message>
        <source>Trained ranges</source>
        <translation>训练得到的范围</translation>
    </message>
    <message>
        <source>Ranges from quantization-aware training. Its layout is not public, so ranges are calibrated instead.</source>
        <translation>量化感知训练得到的范围。其格式未公开，因此改用校准得到范围。</translation>
    </message>
    <message>
        <source>Output name</source>
        <translation>输出名称</translation>
    </message>
    <message>
        <source>The compiled file&apos;s path without .wk, in up to 119 characters.</source>
        <translation>编译文件的路径，不含 .wk，最多 119 个字符。</translation>
    </message>
    <message>
        <source>The log goes to mapper_debug.log only if this key is present. Level 3 also writes each layer&apos;s data to mapper_quant/.</source>
        <translation>仅当存在此配置项时，日志才写入 mapper_debug.log。级别 3 还会将各层数据写入 mapper_quant/。</translation>
    </message>
    <message>
        <source>Main steps</source>
        <translation>主要步骤</translation>
    </message>
    <message>
        <source>Files and memory</source>
        <translation>文件和内存</translation>
    </message>
    <message>
        <source>Each layer</source>
        <translation>逐层信息</translation>
    </message>
    <message>
        <source>Everything, with dumps</source>
        <translation>全部，含 dump</translation>
    </message>
    <message>
        <source>Most proposals</source>
        <translation>候选框上限</translation>
    </message>
    <message>
        <source>The model is read as what its name says.</source>
        <translation>按文件名所示的格式读取模型。</translation>
    </message>
    <message>
        <source>An .onnx, .tflite or .pb file, or a Caffe .prototxt.</source>
        <translation>.onnx、.tflite 或 .pb 文件，或 Caffe .prototxt。</translation>
    </message>
    <message>
        <source>The description tells SSD from YOLO. Types 1, 5 and 7 are not read.</source>
        <translation>由描述文件区分 SSD 与 YOLO。不读取类型 1、5 和 7。</translation>
    </message>
    <message>
        <source>The meta-architecture prototxt. The model is cut at its heads.</source>
        <translation>元架构 prototxt。模型在其检测头处截断。</translation>
    </message>
    <message>
        <source>0 and 64 take minimum and maximum, or the ranges from training. 1 clips ranges. With 2 or 4 added, as in 7, the effort is best.</source>
        <translation>0 和 64 取最小值和最大值，或训练得到的范围。1 会截断范围。再加上 2 或 4（如 7）时，优化力度为最佳。</translation>
    </message>
    <message>
        <source>Has no effect: each bias is corrected once.</source>
        <translation>不起作用：每个偏置只校正一次。</translation>
    </message>
    <message>
        <source>The task. With 0 it is found from the outputs. Boxes and masks are drawn into a folder beside the raw output or the net file.</source>
        <translation>任务类型。为 0 时根据输出判断。检测框和掩膜会绘制到原始输出或网络文件旁的文件夹中。</translation>
    </message>
    <message>
        <source>An .onnx or .tflite file.</source>
        <translation>.onnx 或 .tflite 文件。</translation>
    </message>
    <message>
        <source>true centres the picture, and [true, corner] puts it at the top left.</source>
        <translation>true 使图片居中，[true, corner] 使其位于左上角。</translation>
    </message>
    <message>
        <source>Padding</source>
        <translation>填充</translation>
    </message>
    <message>
        <source>Its level of grey.</source>
        <translation>填充的灰度值。</translation>
    </message>
    <message>
        <source>The library whose resizing is matched.</source>
        <translation>缩放结果与哪个库保持一致。</translation>
    </message>
    <message>
        <source>Above 1: precision auto, within this ratio of latencies.</source>
        <translation>大于 1 时：精度为 auto，时延比不超过此值。</translation>
    </message>
    <message>
        <source>A model&apos;s own scales are taken, whatever this says.</source>
        <translation>无论此项如何设置，都会采用模型自带的缩放系数。</translation>
    </message>
    <message>
        <source>Its output ranges replace the calibrated ones. Its biases are not read.</source>
        <translation>其中的输出范围会取代校准得到的范围。不读取其中的偏置。</translation>
    </message>
    <message>
        <source>0 and 2 take minimum and maximum. 1 is effort best, and 9 follows the switches below.</source>
        <translation>0 和 2 取最小值和最大值。1 为最佳优化力度，9 取决于下面的开关。</translation>
    </message>
    <message>
        <source>ROI and recurrent nets</source>
        <translation>ROI 网络和循环网络</translation>
    </message>
    <message>
        <source>`net_type` is 1</source>
        <translation>`net_type` 为 1</translation>
    </message>
    <message>
        <source>ROI coordinates</source>
        <translation>ROI 坐标</translation>
    </message>
    <message>
        <source>Longest sequence</source>
        <translation>最大序列长度</translation>
    </message>
    <message>
        <source>`net_type` is 2</source>
        <translation>`net_type` 为 2</translation>
    </message>
    <message>
        <source>TIDL import config</source>
        <translation>TIDL 导入配置</translation>
    </message>
    <message>
        <source>Model type</source>
        <translation>模型类型</translation>
    </message>
    <message>
        <source>Caffe</source>
        <translation>Caffe</translation>
    </message>
    <message>
        <source>TensorFlow</source>
        <translation>TensorFlow</translation>
    </message>
    <message>
        <source>ONNX</source>
        <translation>ONNX</translation>
    </message>
    <message>
        <source>TFLite</source>
        <translation>TFLite</translation>
    </message>
    <message>
        <source>the model is a Caffe net</source>
        <translation>模型为 Caffe 网络</translation>
    </message>
    <message>
        <source>Cut the model at these tensors.</source>
        <translation>在这些张量处截取模型。</translation>
    </message>
    <message>
        <source>Detector type</source>
        <translation>检测器类型</translation>
    </message>
    <message>
        <source>Caffe SSD</source>
        <translation>Caffe SSD</translation>
    </message>
    <message>
        <source>TFLite SSD</source>
        <translation>TFLite SSD</translation>
    </message>
    <message>
        <source>ONNX SSD</source>
        <translation>ONNX SSD</translation>
    </message>
    <message>
        <source>YOLOv3</source>
        <translation>YOLOv3</translation>
    </message>
    <message>
        <source>RetinaNet or EfficientDet</source>
        <translation>RetinaNet 或 EfficientDet</translation>
    </message>
    <message>
        <source>YOLOv5, v7 or X</source>
        <translation>YOLOv5、v7 或 X</translation>
    </message>
    <message>
        <source>PointPillars</source>
        <translation>PointPillars</translation>
    </message>
    <message>
        <source>YOLOv8</source>
        <translation>YOLOv8</translation>
    </message>
    <message>
        <source>Detector description</source>
        <translation>检测器描述</translation>
    </message>
    <message>
        <source>Faces: MTCNN, ArcFace</source>
        <translation>人脸：MTCNN、ArcFace</translation>
    </message>
    <message>
        <source>YOLOv5, YOLOv8</source>
        <translation>YOLOv5、YOLOv8</translation>
    </message>
    <message>
        <source>YOLOX</source>
        <translation>YOLOX</translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>Top-5</source>
        <translation>Top-5</translation>
    </message>
    <message>
        <source>mAP</source>
        <translation>mAP</translation>
    </message>
    <message>
        <source>AP50</source>
        <translation>AP50</translation>
    </message>
    <message>
        <source>mIoU</source>
        <translation>mIoU</translation>
    </message>
    <message>
        <source>Pixel accuracy</source>
        <translation>像素准确率</translation>
    </message>
    <message>
        <source>Verification accuracy</source>
        <translation>验证准确率</translation>
    </message>
    <message>
        <source>Accepted at 1% false</source>
        <translation>误识率 1% 时的通过率</translation>
    </message>
    <message>
        <source>Accepted at 0.1% false</source>
        <translation>误识率 0.1% 时的通过率</translation>
    </message>
    <message>
        <source>Same top class</source>
        <translation>最高类别一致</translation>
    </message>
    <message>
        <source>Float&apos;s class in the top five</source>
        <translation>浮点的类别位于前五</translation>
    </message>
    <message>
        <source>AP50 on float&apos;s boxes</source>
        <translation>以浮点检测框为基准的 AP50</translation>
    </message>
    <message>
        <source>mAP on float&apos;s boxes</source>
        <translation>以浮点检测框为基准的 mAP</translation>
    </message>
    <message>
        <source>Same class of pixel</source>
        <translation>像素类别一致</translation>
    </message>
    <message>
        <source>mIoU on float&apos;s masks</source>
        <translation>以浮点掩膜为基准的 mIoU</translation>
    </message>
    <message>
        <source>Cosine with float</source>
        <translation>与浮点的余弦相似度</translation>
    </message>
    <message>
        <source>Worse than float</source>
        <translation>比浮点差</translation>
    </message>
    <message>
        <source>Within noise</source>
        <translation>在噪声范围内</translation>
    </message>
    <message>
        <source>Better than float</source>
        <translation>比浮点好</translation>
    </message>
    <message>
        <source>An .onnx, .tflite, .pb or .tmfile file, or a Caffe .prototxt.</source>
        <translation>.onnx、.tflite、.pb 或 .tmfile 文件，或 Caffe .prototxt。</translation>
    </message>
    <message>
        <source>Plug-in</source>
        <translation>插件</translation>
    </message>
    <message>
        <source>A Python file that defines custom layers. It runs only once you trust it.</source>
        <translation>定义自定义层的 Python 文件。只有在你信任它之后才会运行。</translation>
    </message>
    <message>
        <source>The class names, one on each line.</source>
        <translation>类别名称，每行一个。</translation>
    </message>
    <message>
        <source>Stretch a picture, scale it until its shorter side fits, or leave it: the input is then cropped from its centre. A letterbox holds the whole picture, and fills the rest.</source>
        <translation>拉伸图片、缩放到短边合适，或保持原样：然后从中心裁剪出输入。Letterbox 保留整张图片，并填充其余部分。</translation>
    </message>
    <message>
        <source>Letterbox, centred</source>
        <translation>Letterbox，居中</translation>
    </message>
    <message>
        <source>Letterbox, top left</source>
        <translation>Letterbox，靠左上</translation>
    </message>
    <message>
        <source>Letterbox fill</source>
        <translation>Letterbox 填充值</translation>
    </message>
    <message>
        <source>The grey around the picture.</source>
        <translation>图片四周的灰度值。</translation>
    </message>
    <message>
        <source>Interpolation</source>
        <translation>插值</translation>
    </message>
    <message>
        <source>How pixels are mixed in resizing.</source>
        <translation>缩放时像素的混合方式。</translation>
    </message>
    <message>
        <source>Bilinear</source>
        <translation>双线性</translation>
    </message>
    <message>
        <source>Nearest</source>
        <translation>最近邻</translation>
    </message>
    <message>
        <source>Area</source>
        <translation>区域</translation>
    </message>
    <message>
        <source>Cubic</source>
        <translation>三次</translation>
    </message>
    <message>
        <source>Resize like</source>
        <translation>缩放方式仿照</translation>
    </message>
    <message>
        <source>The library that the network was trained with. Pillow smooths as it shrinks a picture, and OpenCV does not.</source>
        <translation>训练网络时使用的库。Pillow 缩小图片时会平滑，OpenCV 则不会。</translation>
    </message>
    <message>
        <source>Pillow</source>
        <translation>Pillow</translation>
    </message>
    <message>
        <source>OpenCV</source>
        <translation>OpenCV</translation>
    </message>
    <message>
        <source>Swap height and width</source>
        <translation>交换高和宽</translation>
    </message>
    <message>
        <source>For networks trained in MATLAB, as MTCNN.</source>
        <translation>用于在 MATLAB 中训练的网络，如 MTCNN。</translation>
    </message>
    <message>
        <source>Focus</source>
        <translation>Focus</translation>
    </message>
    <message>
        <source>Stack each 2x2 block of pixels as channels, for a YOLO whose first step was cut off.</source>
        <translation>把每个 2x2 像素块堆叠为通道，用于第一步已被切掉的 YOLO。</translation>
    </message>
    <message>
        <source>A built-in target or a target file. The default is the usual chip of the config or the model, else int8.</source>
        <translation>内置目标或目标文件。默认为该配置或模型常用的芯片，否则为 int8。</translation>
    </message>
    <message>
        <source>TIDL&apos;s meta-architecture prototxt. It cuts the model at its heads, and fills in the detector&apos;s settings.</source>
        <translation>TIDL 的元架构 prototxt。它在检测头处切分模型，并填入检测器的设置。</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>Ground truth</source>
        <translation>真值</translation>
    </message>
    <message>
        <source>What the test samples really show: a table of classes, COCO JSON, a folder of YOLO text files or of masks, or a file of face pairs.</source>
        <translation>测试样本的真实内容：类别表、COCO JSON、YOLO 文本文件或掩码的文件夹，或人脸对文件。</translation>
    </message>
    <message>
        <source>Task</source>
        <translation>任务类型</translation>
    </message>
    <message>
        <source>What the outputs mean. It is found from their shapes where those leave no doubt.</source>
        <translation>输出的含义。若形状足以确定，则自动判断。</translation>
    </message>
    <message>
        <source>Classification</source>
        <translation>分类</translation>
    </message>
    <message>
        <source>Detection</source>
        <translation>检测</translation>
    </message>
    <message>
        <source>Segmentation</source>
        <translation>分割</translation>
    </message>
    <message>
        <source>Embedding</source>
        <translation>特征向量</translation>
    </message>
    <message>
        <source>Picture to picture</source>
        <translation>图像到图像</translation>
    </message>
    <message>
        <source>Tensors only</source>
        <translation>仅张量</translation>
    </message>
    <message>
        <source>Outputs to decode</source>
        <translation>要解码的输出</translation>
    </message>
    <message>
        <source>The outputs that hold the answer, if not all do.</source>
        <translation>若并非所有输出都包含结果，则指定包含结果的输出。</translation>
    </message>
    <message>
        <source>Label offset</source>
        <translation>标签偏移</translation>
    </message>
    <message>
        <source>How many classes, such as a background, precede label 0.</source>
        <translation>标签 0 之前有多少个类别（如背景）。</translation>
    </message>
    <message>
        <source>Box form</source>
        <translation>检测框形式</translation>
    </message>
    <message>
        <source>How a detector&apos;s outputs state its boxes.</source>
        <translation>检测器的输出如何表示检测框。</translation>
    </message>
    <message>
        <source>YOLOv3 heads</source>
        <translation>YOLOv3 检测头</translation>
    </message>
    <message>
        <source>YOLOv5 heads</source>
        <translation>YOLOv5 检测头</translation>
    </message>
    <message>
        <source>YOLOv8 heads</source>
        <translation>YOLOv8 检测头</translation>
    </message>
    <message>
        <source>YOLOX heads</source>
        <translation>YOLOX 检测头</translation>
    </message>
    <message>
        <source>SSD heads</source>
        <translation>SSD 检测头</translation>
    </message>
    <message>
        <source>SSD heads, y before x</source>
        <translation>SSD 检测头，y 在 x 之前</translation>
    </message>
    <message>
        <source>Region proposal heads</source>
        <translation>区域候选检测头</translation>
    </message>
    <message>
        <source>A grid of fractions</source>
        <translation>比例值网格</translation>
    </message>
    <message>
        <source>Sliding windows</source>
        <translation>滑动窗口</translation>
    </message>
    <message>
        <source>Decoded, with objectness</source>
        <translation>已解码，含目标置信度</translation>
    </message>
    <message>
        <source>Decoded, without objectness</source>
        <translation>已解码，不含目标置信度</translation>
    </message>
    <message>
        <source>Rows of corners, score and class</source>
        <translation>每行为角点、得分和类别</translation>
    </message>
    <message>
        <source>Caffe&apos;s DetectionOutput</source>
        <translation>Caffe 的 DetectionOutput</translation>
    </message>
    <message>
        <source>TFLite&apos;s four outputs</source>
        <translation>TFLite 的四个输出</translation>
    </message>
    <message>
        <source>Score threshold</source>
        <translation>得分阈值</translation>
    </message>
    <message>
        <source>Boxes that score less are dropped.</source>
        <translation>得分低于此值的框将被丢弃。</translation>
    </message>
    <message>
        <source>Overlap threshold</source>
        <translation>重叠阈值</translation>
    </message>
    <message>
        <source>A box is dropped if its IoU with a better one of its class is above this.</source>
        <translation>若某个框与同类中更好的框的 IoU 高于此值，则将其丢弃。</translation>
    </message>
    <message>
        <source>Box limit</source>
        <translation>框数上限</translation>
    </message>
    <message>
        <source>Keep no more than this many boxes in a picture.</source>
        <translation>每张图片最多保留这么多个框。</translation>
    </message>
    <message>
        <source>Anchors</source>
        <translation>锚框</translation>
    </message>
    <message>
        <source>Width and height of each, in input pixels. Heads go from the finest to the coarsest, or as the outputs to decode are listed.</source>
        <translation>每个锚框的宽和高，以输入像素计。检测头按从细到粗排列，或按“要解码的输出”中列出的顺序。</translation>
    </message>
    <message>
        <source>Anchors of each head</source>
        <translation>各检测头的锚框数</translation>
    </message>
    <message>
        <source>By default the heads share them equally.</source>
        <translation>默认由各检测头平分。</translation>
    </message>
    <message>
        <source>Strides</source>
        <translation>步长</translation>
    </message>
    <message>
        <source>Of each head. By default they follow from the heads&apos; sizes.</source>
        <translation>各检测头的步长。默认由检测头的尺寸推出。</translation>
    </message>
    <message>
        <source>Anchor offsets</source>
        <translation>锚框偏移</translation>
    </message>
    <message>
        <source>Where an SSD or region proposal anchor is centred in its cell: one share of the stride, or one for each head.</source>
        <translation>SSD 或区域候选的锚框中心在单元格中的位置：步长的一个比例，或每个检测头各一个。</translation>
    </message>
    <message>
        <source>Box gains</source>
        <translation>检测框增益</translation>
    </message>
    <message>
        <source>SSD&apos;s four variances, by default 0.1, 0.1, 0.2, 0.2, or the scale_x_y of each YOLOv3 head, by default 1.</source>
        <translation>SSD 的四个方差（默认 0.1, 0.1, 0.2, 0.2），或每个 YOLOv3 检测头的 scale_x_y（默认 1）。</translation>
    </message>
    <message>
        <source>Score function</source>
        <translation>得分函数</translation>
    </message>
    <message>
        <source>What turns a head&apos;s scores into probabilities. Automatic takes the form&apos;s own, unless they all lie between 0 and 1 already.</source>
        <translation>把检测头的得分转换为概率的函数。“自动”采用该形式自带的函数，除非得分已全部介于 0 和 1 之间。</translation>
    </message>
    <message>
        <source>Sigmoid</source>
        <translation>Sigmoid</translation>
    </message>
    <message>
        <source>Softmax</source>
        <translation>Softmax</translation>
    </message>
    <message>
        <source>Background class</source>
        <translation>背景类别</translation>
    </message>
    <message>
        <source>The class of SSD or region proposal heads that is no object, or -1 if they have none.</source>
        <translation>SSD 或区域候选检测头中表示非目标的类别；若没有则为 -1。</translation>
    </message>
    <message>
        <source>Black and white</source>
        <translation>黑与白</translation>
    </message>
    <message>
        <source>Their values in an output picture. By default they are the same as in the input.</source>
        <translation>它们在输出图片中的取值。默认与输入相同。</translation>
    </message>
    <message>
        <source>Evaluation limit</source>
        <translation>评估上限</translation>
    </message>
    <message>
        <source>Evaluate no more than this many test samples.</source>
        <translation>最多评估这么多个测试样本。</translation>
    </message>
    <message>
        <source>Evaluation threshold</source>
        <translation>评估阈值</translation>
    </message>
    <message>
        <source>The least score of a box that counts towards mAP.</source>
        <translation>计入 mAP 的框的最低得分。</translation>
    </message>
    <message>
        <source>COCO classes</source>
        <translation>COCO 类别</translation>
    </message>
    <message>
        <source>How the model&apos;s classes map to a COCO file&apos;s categories: by the names in labels, by their order (80 classes), or by their ids (91, or 90 from 0).</source>
        <translation>模型类别与 COCO 文件类别的对应方式：按标签中的名称、按顺序（80 类），或按 id（91 类，或从 0 起的 90 类）。</translation>
    </message>
    <message>
        <source>By name</source>
        <translation>按名称</translation>
    </message>
    <message>
        <source>By order</source>
        <translation>按顺序</translation>
    </message>
    <message>
        <source>By id</source>
        <translation>按 id</translation>
    </message>
    <message>
        <source>By id minus 1</source>
        <translation>按 id 减 1</translation>
    </message>
    <message>
        <source>The model&apos;s layers decide, whatever this says.</source>
        <translation>无论此处如何设置，都由模型的层决定。</translation>
    </message>
    <message>
        <source>Has no effect: the Proposal layer&apos;s post_nms_topn decides.</source>
        <translation>无效果：由 Proposal 层的 post_nms_topn 决定。</translation>
    </message>
    <message>
        <source>Boxes for calibration. They are not needed, as the Proposal layer runs here.</source>
        <translation>用于校准的框。Proposal 层在此处运行，因此不需要。</translation>
    </message>
    <message>
        <source>Has no effect: the input&apos;s shape decides.</source>
        <translation>无效果：由输入的形状决定。</translation>
    </message>
    <message>
        <source>Calibration data</source>
        <translation>校准数据</translation>
    </message>
    <message>
        <source>Typical inputs, from which ranges are measured.</source>
        <translation>用于统计范围的典型输入。</translation>
    </message>
    <message>
        <source>Data format</source>
        <translation>数据格式</translation>
    </message>
    <message>
        <source>Raw frames stand back to back. A list has PATH or PATH CLASS on each line.</source>
        <translation>裸数据帧首尾相接存放。列表每行为 PATH 或 PATH CLASS。</translation>
    </message>
    <message>
        <source>One picture</source>
        <translation>单张图片</translation>
    </message>
    <message>
        <source>Raw tensors</source>
        <translation>裸张量</translation>
    </message>
    <message>
        <source>List of pictures</source>
        <translation>图片列表</translation>
    </message>
    <message>
        <source>Undocumented</source>
        <translation>无文档说明</translation>
    </message>
    <message>
        <source>Frames</source>
        <translation>帧数</translation>
    </message>
    <message>
        <source>Calibrate on no more than this many.</source>
        <translation>最多使用这么多帧校准。</translation>
    </message>
    <message>
        <source>Width</source>
        <translation>宽度</translation>
    </message>
    <message>
        <source>The input&apos;s width.</source>
        <translation>输入的宽度。</translation>
    </message>
    <message>
        <source>Height</source>
        <translation>高度</translation>
    </message>
    <message>
        <source>The input&apos;s height.</source>
        <translation>输入的高度。</translation>
    </message>
    <message>
        <source>Channels</source>
        <translation>通道数</translation>
    </message>
    <message>
        <source>The input&apos;s channels.</source>
        <translation>输入的通道数。</translation>
    </message>
    <message>
        <source>Width before the crop</source>
        <translation>裁剪前宽度</translation>
    </message>
    <message>
        <source>Pictures are resized to this, and the input is cropped from their centre.</source>
        <translation>图片先缩放到此尺寸，再从中心裁剪出输入。</translation>
    </message>
    <message>
        <source>`inFileFormat` is 0 or 2</source>
        <translation>`inFileFormat` 为 0 或 2</translation>
    </message>
    <message>
        <source>Height before the crop</source>
        <translation>裁剪前高度</translation>
    </message>
    <message>
        <source>As the width.</source>
        <translation>与宽度同理。</translation>
    </message>
    <message>
        <source>Keeping proportions covers the size, and crops the rest.</source>
        <translation>保持比例时，缩放至覆盖该尺寸，并裁去多余部分。</translation>
    </message>
    <message>
        <source>Keep proportions</source>
        <translation>保持比例</translation>
    </message>
    <message>
        <source>What the network expects.</source>
        <translation>网络要求的顺序。</translation>
    </message>
    <message>
        <source>BGR</source>
        <translation>BGR</translation>
    </message>
    <message>
        <source>RGB</source>
        <translation>RGB</translation>
    </message>
    <message>
        <source>Element type</source>
        <translation>元素类型</translation>
    </message>
    <message>
        <source>The type of raw frames, unless the next key says otherwise. The input tensor&apos;s own type follows from its calibrated range.</source>
        <translation>裸数据帧的类型，下一项另有指定时除外。输入张量本身的类型由其校准范围决定。</translation>
    </message>
    <message>
        <source>uint8</source>
        <translation>uint8</translation>
    </message>
    <message>
        <source>int8</source>
        <translation>int8</translation>
    </message>
    <message>
        <source>uint16</source>
        <translation>uint16</translation>
    </message>
    <message>
        <source>int16</source>
        <translation>int16</translation>
    </message>
    <message>
        <source>uint32</source>
        <translation>uint32</translation>
    </message>
    <message>
        <source>int32</source>
        <translation>int32</translation>
    </message>
    <message>
        <source>float32</source>
        <translation>float32</translation>
    </message>
    <message>
        <source>uint64</source>
        <translation>uint64</translation>
    </message>
    <message>
        <source>int64</source>
        <translation>int64</translation>
    </message>
    <message>
        <source>The little-endian type of raw frames.</source>
        <translation>裸数据帧的数据类型（小端）。</translation>
    </message>
    <message>
        <source>`inFileFormat` is 1</source>
        <translation>`inFileFormat` 为 1</translation>
    </message>
    <message>
        <source>Raw frames are read in the model&apos;s own layout.</source>
        <translation>裸数据帧按模型本身的排布读取。</translation>
    </message>
    <message>
        <source>NCHW</source>
        <translation>NCHW</translation>
    </message>
    <message>
        <source>NHWC</source>
        <translation>NHWC</translation>
    </message>
    <message>
        <source>Normalize</source>
        <translation>归一化</translation>
    </message>
    <message>
        <source>Apply (pixel - mean) * scale.</source>
        <translation>计算（像素 - 均值）* 缩放系数。</translation>
    </message>
    <message>
        <source>One for each channel, input after input, on pixels of 0 to 255.</source>
        <translation>每通道一个，按输入依次排列，作用于 0 至 255 的像素值。</translation>
    </message>
    <message>
        <source>Normalization</source>
        <translation>归一化</translation>
    </message>
    <message>
        <source>`inDataNorm` is 1</source>
        <translation>`inDataNorm` 为 1</translation>
    </message>
    <message>
        <source>One for each channel, input after input.</source>
        <translation>每通道一个，按输入依次排列。</translation>
    </message>
    <message>
        <source>Above 8, weights and activations are both stored in 16 bits.</source>
        <translation>大于 8 时，权重和激活值都以 16 位存储。</translation>
    </message>
    <message>
        <source>Activation bits</source>
        <translation>激活值位数</translation>
    </message>
    <message>
        <source>One scale for each layer.</source>
        <translation>每层一个缩放系数。</translation>
    </message>
    <message>
        <source>Any scale</source>
        <translation>任意缩放系数</translation>
    </message>
    <message>
        <source>Powers of two</source>
        <translation>2 的幂</translation>
    </message>
    <message>
        <source>Calibration</source>
        <translation>校准</translation>
    </message>
    <message>
        <source>Bias iterations</source>
        <translation>偏置校准迭代次数</translation>
    </message>
    <message>
        <source>Net file</source>
        <translation>网络文件</translation>
    </message>
    <message>
        <source>The compiled network.</source>
        <translation>编译后的网络。</translation>
    </message>
    <message>
        <source>IO file</source>
        <translation>IO 文件</translation>
    </message>
    <message>
        <source>Its path, without the final 1.bin.</source>
        <translation>其路径，不含末尾的 1.bin。</translation>
    </message>
    <message>
        <source>Output type</source>
        <translation>输出类型</translation>
    </message>
    <message>
        <source>The type of raw outputs. By default it is each tensor&apos;s own.</source>
        <translation>裸数据输出的类型。默认为各张量本身的类型。</translation>
    </message>
    <message>
        <source>Output layout</source>
        <translation>输出排布</translation>
    </message>
    <message>
        <source>The layout of raw outputs.</source>
        <translation>裸数据输出的排布。</translation>
    </message>
    <message>
        <source>Post-processing</source>
        <translation>后处理</translation>
    </message>
    <message>
        <source>Top-1 and top-5</source>
        <translation>Top-1 和 Top-5</translation>
    </message>
    <message>
        <source>Draw boxes</source>
        <translation>绘制检测框</translation>
    </message>
    <message>
        <source>Blend a mask</source>
        <translation>叠加掩码</translation>
    </message>
    <message>
        <source>How much the log says.</source>
        <translation>日志的详细程度。</translation>
    </message>
    <message>
        <source>Traces</source>
        <translation>Trace</translation>
    </message>
    <message>
        <source>Files and settings</source>
        <translation>文件和设置</translation>
    </message>
    <message>
        <source>Layer traces</source>
        <translation>逐层 trace</translation>
    </message>
    <message>
        <source>Write each layer&apos;s output under TI&apos;s file names.</source>
        <translation>按 TI 的文件名写出各层输出。</translation>
    </message>
    <message>
        <source>Fixed point</source>
        <translation>定点</translation>
    </message>
    <message>
        <source>Padded fixed point</source>
        <translation>带填充的定点</translation>
    </message>
    <message>
        <source>Fixed point and float</source>
        <translation>定点和浮点</translation>
    </message>
    <message>
        <source>Trace name</source>
        <translation>Trace 名称</translation>
    </message>
    <message>
        <source>What the traces&apos; paths start with.</source>
        <translation>trace 文件路径的前缀。</translation>
    </message>
    <message>
        <source>`writeTraceLevel` is 1, 2 or 3</source>
        <translation>`writeTraceLevel` 为 1、2 或 3</translation>
    </message>
    <message>
        <source>Device file</source>
        <translation>器件文件</translation>
    </message>
    <message>
        <source>Its DEVICE_NAME chooses the chip where no target is named.</source>
        <translation>未指定目标芯片时，由其中的 DEVICE_NAME 决定。</translation>
    </message>
    <message>
        <source>TI&apos;s tools</source>
        <translation>TI 工具</translation>
    </message>
    <message>
        <source>Statistics tool</source>
        <translation>统计工具</translation>
    </message>
    <message>
        <source>An executable. It is never launched.</source>
        <translation>可执行文件。本软件不会启动它。</translation>
    </message>
    <message>
        <source>Performance tool</source>
        <translation>性能工具</translation>
    </message>
    <message>
        <source>Graph tool</source>
        <translation>绘图工具</translation>
    </message>
    <message>
        <source>Resize mode</source>
        <translation>缩放模式</translation>
    </message>
    <message>
        <source>TI does not document it. It is kept, and has no effect.</source>
        <translation>TI 未提供文档。该项会保留，但不生效。</translation>
    </message>
    <message>
        <source>Other</source>
        <translation>其他</translation>
    </message>
    <message>
        <source>TIDL inference config</source>
        <translation>TIDL 推理配置</translation>
    </message>
    <message>
        <source>The outputNetFile of an import that ran here.</source>
        <translation>在本软件中运行导入得到的 outputNetFile。</translation>
    </message>
    <message>
        <source>The same import&apos;s IO file.</source>
        <translation>同一次导入生成的 IO 文件。</translation>
    </message>
    <message>
        <source>Input data</source>
        <translation>输入数据</translation>
    </message>
    <message>
        <source>What to run the network on.</source>
        <translation>供网络推理的数据。</translation>
    </message>
    <message>
        <source>Run no more than this many. By default all run.</source>
        <translation>最多运行这么多帧。默认全部运行。</translation>
    </message>
    <message>
        <source>Raw output</source>
        <translation>裸数据输出</translation>
    </message>
    <message>
        <source>The outputs of all frames, back to back.</source>
        <translation>所有帧的输出，首尾相接存放。</translation>
    </message>
    <message>
        <source>Write output</source>
        <translation>写出结果</translation>
    </message>
    <message>
        <source>Post-processed tensor</source>
        <translation>后处理张量</translation>
    </message>
    <message>
        <source>Flow control</source>
        <translation>流程控制</translation>
    </message>
    <message>
        <source>Range update factor</source>
        <translation>范围更新系数</translation>
    </message>
    <message>
        <source>TIDL Python options</source>
        <translation>TIDL Python 选项</translation>
    </message>
    <message>
        <source>One number for the shorter side, or height and width to stretch to.</source>
        <translation>一个数表示短边，或给出要拉伸到的高和宽。</translation>
    </message>
    <message>
        <source>Input size</source>
        <translation>输入尺寸</translation>
    </message>
    <message>
        <source>One number, or height and width.</source>
        <translation>一个数，或高和宽。</translation>
    </message>
    <message>
        <source>BGR order</source>
        <translation>BGR 顺序</translation>
    </message>
    <message>
        <source>Whether the network expects BGR.</source>
        <translation>网络是否要求 BGR。</translation>
    </message>
    <message>
        <source>No</source>
        <translation>否</translation>
    </message>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>Pad to keep proportions</source>
        <translation>填充以保持比例</translation>
    </message>
    <message>
        <source>Subtracted from pixels of 0 to 255.</source>
        <translation>从 0 至 255 的像素值中减去。</translation>
    </message>
    <message>
        <source>Multiplies each pixel after that.</source>
        <translation>随后与每个像素相乘。</translation>
    </message>
    <message>
        <source>Float is computed in every run, so 32 converts in 16 bits.</source>
        <translation>每次运行都会计算浮点结果，因此 32 按 16 位转换。</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>3 is taken as 4. TDA4VM has only 0 and 1.</source>
        <translation>3 按 4 处理。TDA4VM 只支持 0 和 1。</translation>
    </message>
    <message>
        <source>From a quantized TFLite model</source>
        <translation>取自已量化的 TFLite 模型</translation>
    </message>
    <message>
        <source>Asymmetric, for each channel</source>
        <translation>非对称，逐通道</translation>
    </message>
    <message>
        <source>Automatic 16-bit budget</source>
        <translation>自动 16 位的预算</translation>
    </message>
    <message>
        <source>Quantized already</source>
        <translation>已量化</translation>
    </message>
    <message>
        <source>Ranges file</source>
        <translation>范围文件</translation>
    </message>
    <message>
        <source>Simple</source>
        <translation>简单</translation>
    </message>
    <message>
        <source>Advanced</source>
        <translation>高级</translation>
    </message>
    <message>
        <source>Custom</source>
        <translation>自定义</translation>
    </message>
    <message>
        <source>Clip activations</source>
        <translation>截断激活值</translation>
    </message>
    <message>
        <source>Off takes minimum and maximum.</source>
        <translation>关闭时取最小值和最大值。</translation>
    </message>
    <message>
        <source>`accuracy_level` is 9</source>
        <translation>`accuracy_level` 为 9</translation>
    </message>
    <message>
        <source>Clip weights</source>
        <translation>截断权重</translation>
    </message>
    <message>
        <source>On is effort best.</source>
        <translation>开启即为最佳优化力度。</translation>
    </message>
    <message>
        <source>Calibrate biases</source>
        <translation>校准偏置</translation>
    </message>
    <message>
        <source>Depthwise scales by channel</source>
        <translation>深度卷积逐通道量化</translation>
    </message>
    <message>
        <source>Has no effect: the weight scales above decide.</source>
        <translation>不起作用：以上面的权重缩放系数为准。</translation>
    </message>
    <message>
        <source>Types of layer to keep on the Arm core.</source>
        <translation>留在 Arm 核上的算子类型。</translation>
    </message>
    <message>
        <source>Placement</source>
        <translation>执行位置</translation>
    </message>
    <message>
        <source>Layers to keep on the Arm core.</source>
        <translation>留在 Arm 核上的层。</translation>
    </message>
    <message>
        <source>Conversion on the DSP</source>
        <translation>在 DSP 上转换</translation>
    </message>
    <message>
        <source>Where types and layouts are converted changes no result.</source>
        <translation>类型和排布在何处转换不影响结果。</translation>
    </message>
    <message>
        <source>Both</source>
        <translation>两者</translation>
    </message>
    <message>
        <source>Output folder</source>
        <translation>输出文件夹</translation>
    </message>
    <message>
        <source>Where the compiled file goes.</source>
        <translation>编译文件的存放位置。</translation>
    </message>
    <message>
        <source>Log and traces</source>
        <translation>日志和 trace</translation>
    </message>
    <message>
        <source>Traces go to trace/ under TI&apos;s file names.</source>
        <translation>trace 按 TI 的文件名写入 trace/。</translation>
    </message>
    <message>
        <source>Fixed-point traces</source>
        <translation>定点 trace</translation>
    </message>
    <message>
        <source>Fixed-point and float traces</source>
        <translation>定点和浮点 trace</translation>
    </message>
    <message>
        <source>Nothing in it is ever launched.</source>
        <translation>其中的程序不会被启动。</translation>
    </message>
    <message>
        <source>Fashion classifier (Caffe)</source>
        <translation>服饰分类器 (Caffe)</translation>
    </message>
    <message>
        <source>A small convolutional net, in Caffe&apos;s format, that sorts pictures of clothes.</source>
        <translation>Caffe 格式的小型卷积网络，用于服饰图片分类。</translation>
    </message>
    <message>
        <source>Fashion detector</source>
        <translation>服饰检测器</translation>
    </message>
    <message>
        <source>A small detector with a YOLOX head that finds and names clothes in a scene.</source>
        <translation>带 YOLOX 检测头的小型检测器，可在场景中找出并识别服饰。</translation>
    </message>
    <message>
        <source>HiSilicon NNIE config</source>
        <translation>海思 NNIE 配置</translation>
    </message>
    <message>
        <source>A RuyiStudio .cfg and a marked prototxt, run in NNIE&apos;s logarithmic arithmetic.</source>
        <translation>RuyiStudio .cfg 和带标记的 prototxt，以 NNIE 的对数量化运算运行。</translation>
    </message>
    <message>
        <source>NVDLA calibration table</source>
        <translation>NVDLA 校准表</translation>
    </message>
    <message>
        <source>A Caffe net and a calibration table, which is what NVIDIA&apos;s compiler takes.</source>
        <translation>Caffe 网络和校准表，即 NVIDIA 编译器所需的输入。</translation>
    </message>
    <message>
        <source>Fashion classifier (ONNX)</source>
        <translation>服饰分类器 (ONNX)</translation>
    </message>
    <message>
        <source>A residual net with depthwise convolutions, in ONNX, that sorts pictures of clothes.</source>
        <translation>ONNX 格式的残差网络，含深度卷积，用于服饰图片分类。</translation>
    </message>
    <message>
        <source>Custom layer</source>
        <translation>自定义层</translation>
    </message>
    <message>
        <source>A net with a layer of its own, which a short Python file supplies.</source>
        <translation>带有自定义层的网络，该层由一个简短的 Python 文件提供。</translation>
    </message>
    <message>
        <source>Quantized TFLite model</source>
        <translation>已量化的 TFLite 模型</translation>
    </message>
    <message>
        <source>An int8 TFLite model, which keeps its own scales and needs no calibration.</source>
        <translation>int8 TFLite 模型，保留自带的缩放系数，无需校准。</translation>
    </message>
    <message>
        <source>TI TIDL configs</source>
        <translation>TI TIDL 配置</translation>
    </message>
    <message>
        <source>An import config for TDA4VM, and the inference config that runs its files.</source>
        <translation>TDA4VM 的导入配置，以及运行其生成文件的推理配置。</translation>
    </message>
    <message>
        <source>ResNet-18 on photos</source>
        <translation>ResNet-18 照片分类</translation>
    </message>
    <message>
        <source>The ImageNet classifier, with 1,000 classes. Its weights are a 47 MB download.</source>
        <translation>ImageNet 分类器，共 1000 类。权重需下载，大小 47 MB。</translation>
    </message>
    <message>
        <source>TI AM62A</source>
        <translation>TI AM62A</translation>
    </message>
    <message>
        <source>TIDL on a smaller MMA, with asymmetric tensors and a scale for each channel.</source>
        <translation>运行于较小 MMA 的 TIDL，张量非对称量化，逐通道缩放。</translation>
    </message>
    <message>
        <source>TI AM68A</source>
        <translation>TI AM68A</translation>
    </message>
    <message>
        <source>TIDL on the C7x and MMA, with asymmetric tensors and a scale for each channel.</source>
        <translation>运行于 C7x 和 MMA 的 TIDL，张量非对称量化，逐通道缩放。</translation>
    </message>
    <message>
        <source>Arm Ethos-U55</source>
        <translation>Arm Ethos-U55</translation>
    </message>
    <message>
        <source>Arm&apos;s microcontroller NPU with 128 MACs, fed with TFLite models through Vela.</source>
        <translation>Arm 面向微控制器的 NPU，含 128 个 MAC，通过 Vela 接收 TFLite 模型。</translation>
    </message>
    <message>
        <source>HiSilicon Hi3516DV300</source>
        <translation>海思 Hi3516DV300</translation>
    </message>
    <message>
        <source>NNIE 1.2, with logarithmic 8-bit and 16-bit numbers. Its mapper reads Caffe.</source>
        <translation>NNIE 1.2，8 位和 16 位对数量化。其 mapper 读取 Caffe 模型。</translation>
    </message>
    <message>
        <source>HiSilicon Hi3559A</source>
        <translation>海思 Hi3559A</translation>
    </message>
    <message>
        <source>NNIE 1.1, with logarithmic 8-bit and 16-bit numbers. Its mapper reads Caffe.</source>
        <translation>NNIE 1.1，8 位和 16 位对数量化。其 mapper 读取 Caffe 模型。</translation>
    </message>
    <message>
        <source>Generic int8 NPU</source>
        <translation>通用 int8 NPU</translation>
    </message>
    <message>
        <source>Any NPU that follows LiteRT&apos;s integer arithmetic, with no limits on layer sizes.</source>
        <translation>任何遵循 LiteRT 整数运算的 NPU，不限制层的尺寸。</translation>
    </message>
    <message>
        <source>NVDLA nv_large</source>
        <translation>NVDLA nv_large</translation>
    </message>
    <message>
        <source>NVIDIA&apos;s open accelerator with 2048 MACs, in int8.</source>
        <translation>NVIDIA 的开源加速器，2048 个 MAC，int8。</translation>
    </message>
    <message>
        <source>NVDLA nv_small</source>
        <translation>NVDLA nv_small</translation>
    </message>
    <message>
        <source>NVIDIA&apos;s open accelerator with 64 MACs, in int8.</source>
        <translation>NVIDIA 的开源加速器，64 个 MAC，int8。</translation>
    </message>
    <message>
        <source>TI TDA4VM</source>
        <translation>TI TDA4VM</translation>
    </message>
    <message>
        <source>TIDL on the C7x and MMA, symmetric with one scale for each tensor.</source>
        <translation>运行于 C7x 和 MMA 的 TIDL，对称量化，逐张量缩放。</translation>
    </message>
    <message>
        <source>NNIE mapper bundle</source>
        <translation>NNIE mapper 导出包</translation>
    </message>
    <message>
        <source>A Caffe model with its .cfg, image list and mean file, for HiSilicon&apos;s mapper.</source>
        <translation>Caffe 模型及其 .cfg、图片列表和均值文件，供海思的 mapper 使用。</translation>
    </message>
    <message>
        <source>TIDL bundle</source>
        <translation>TIDL 导出包</translation>
    </message>
    <message>
        <source>ONNX with import and inference configs and Python options, for TI&apos;s tools.</source>
        <translation>ONNX 及导入配置、推理配置和 Python 选项，供 TI 的工具使用。</translation>
    </message>
    <message>
        <source>NVDLA compiler bundle</source>
        <translation>NVDLA 编译器导出包</translation>
    </message>
    <message>
        <source>A Caffe model with its calibration table, for NVIDIA&apos;s compiler.</source>
        <translation>Caffe 模型及其校准表，供 NVIDIA 的编译器使用。</translation>
    </message>
    <message>
        <source>Tengine model</source>
        <translation>Tengine 模型</translation>
    </message>
    <message>
        <source>An int8 .tmfile for Tengine&apos;s NVDLA back end.</source>
        <translation>供 Tengine 的 NVDLA 后端使用的 int8 .tmfile。</translation>
    </message>
    <message>
        <source>Integer TFLite model</source>
        <translation>全整数 TFLite 模型</translation>
    </message>
    <message>
        <source>A fully integer .tflite, for LiteRT and for Arm&apos;s Vela compiler.</source>
        <translation>全整数 .tflite，供 LiteRT 和 Arm 的 Vela 编译器使用。</translation>
    </message>
    <message>
        <source>QDQ ONNX model</source>
        <translation>QDQ ONNX 模型</translation>
    </message>
    <message>
        <source>ONNX with these scales and weights. Layers on the CPU stay in float.</source>
        <translation>带有这些缩放系数和权重的 ONNX。CPU 上的层保持浮点。</translation>
    </message>
    <message>
        <source>C source</source>
        <translation>C 源代码</translation>
    </message>
    <message>
        <source>C99 with one static arena, no malloc and no dependencies.</source>
        <translation>C99 代码，使用一块静态内存池，没有 malloc，也没有依赖。</translation>
    </message>
    <message>
        <source>OpenVX application</source>
        <translation>OpenVX 应用</translation>
    </message>
    <message>
        <source>A C application that builds the graph: preprocess, network, post-process.</source>
        <translation>构建计算图的 C 应用：预处理、网络、后处理。</translation>
    </message>
    <message>
        <source>Float Caffe model</source>
        <translation>浮点 Caffe 模型</translation>
    </message>
    <message>
        <source>A prototxt and a caffemodel, with no quantization.</source>
        <translation>prototxt 和 caffemodel，不含量化。</translation>
    </message>
    <message>
        <source>Finding the sample</source>
        <translation>正在查找样本</translation>
    </message>
    <message>
        <source>Comparing dumps</source>
        <translation>正在比对 dump</translation>
    </message>
    <message>
        <source>Reading dumps</source>
        <translation>正在读取 dump</translation>
    </message>
    <message>
        <source>Pairing dumps</source>
        <translation>正在配对 dump</translation>
    </message>
    <message>
        <source>Sweeping</source>
        <translation>正在批量对比</translation>
    </message>
    <message>
        <source>Reading the ground truth</source>
        <translation>正在读取真值</translation>
    </message>
    <message>
        <source>Evaluating</source>
        <translation>正在评估</translation>
    </message>
    <message>
        <source>Estimating the intervals</source>
        <translation>正在估计区间</translation>
    </message>
    <message>
        <source>Matching the classes</source>
        <translation>正在匹配类别</translation>
    </message>
    <message>
        <source>Exporting</source>
        <translation>正在导出</translation>
    </message>
    <message>
        <source>Checking</source>
        <translation>正在检查</translation>
    </message>
    <message>
        <source>Compiling</source>
        <translation>正在编译</translation>
    </message>
    <message>
        <source>Calibrating</source>
        <translation>正在校准</translation>
    </message>
    <message>
        <source>Diagnosing</source>
        <translation>正在诊断</translation>
    </message>
    <message>
        <source>Importing</source>
        <translation>正在导入</translation>
    </message>
    <message>
        <source>Comparing chips</source>
        <translation>正在对比芯片</translation>
    </message>
    <message>
        <source>Simulating</source>
        <translation>正在仿真</translation>
    </message>
    <message>
        <source>Writing dumps</source>
        <translation>正在写出 dump</translation>
    </message>
    <message>
        <source>Averaging</source>
        <translation>正在求平均</translation>
    </message>
    <message>
        <source>Converting</source>
        <translation>正在转换</translation>
    </message>
    <message>
        <source>Rewriting</source>
        <translation>正在优化网络图</translation>
    </message>
    <message>
        <source>Quantizing</source>
        <translation>正在量化</translation>
    </message>
    <message>
        <source>Equalizing</source>
        <translation>正在均衡</translation>
    </message>
    <message>
        <source>bias correction</source>
        <translation>偏置校正</translation>
    </message>
    <message>
        <source>headroom</source>
        <translation>范围余量</translation>
    </message>
    <message>
        <source>a calibrator for each tensor</source>
        <translation>逐张量选择校准方法</translation>
    </message>
    <message>
        <source>error-aware rounding</source>
        <translation>误差感知舍入</translation>
    </message>
    <message>
        <source>constant channels removed</source>
        <translation>移除常量通道</translation>
    </message>
    <message>
        <source>equalization</source>
        <translation>通道均衡</translation>
    </message>
    <message>
        <source>tighter ranges</source>
        <translation>收紧范围</translation>
    </message>
    <message>
        <source>Measuring sensitivity</source>
        <translation>正在测量敏感度</translation>
    </message>
    <message>
        <source>Trying 16-bit layers</source>
        <translation>正在尝试 16 位层</translation>
    </message>
</context>
<context>
    <name>EvaluationPanel</name>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Evaluate runs float and quantized on every test sample, and scores both against the labels or the ground truth in Settings. Without those it measures how well they agree.</source>
        <translation>评估会在每个测试样本上运行浮点和量化网络，并按“设置”中的标签或真值为两者打分。若没有标签和真值，则衡量两者的一致程度。</translation>
    </message>
    <message>
        <source>What does quantization cost?</source>
        <translation>量化损失了多少？</translation>
    </message>
    <message>
        <source>{} samples</source>
        <translation>{} 个样本</translation>
    </message>
    <message>
        <source>{} with ground truth</source>
        <translation>{} 个带真值</translation>
    </message>
    <message>
        <source>Answers that changed: {}</source>
        <translation>结果有变化的样本：{}</translation>
    </message>
    <message>
        <source>The settings have changed since this evaluation.</source>
        <translation>本次评估之后设置已更改。</translation>
    </message>
</context>
<context>
    <name>ExportCommands</name>
    <message>
        <source>&amp;Export for the board…</source>
        <translation>导出到板端(&amp;E)…</translation>
    </message>
    <message>
        <source>Export &amp;graph…</source>
        <translation>导出网络图(&amp;G)…</translation>
    </message>
</context>
<context>
    <name>ExportDialog</name>
    <message>
        <source>Export for the board</source>
        <translation>导出到板端</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>正在启动…</translation>
    </message>
    <message>
        <source>Export {}</source>
        <translation>导出 {}</translation>
    </message>
    <message>
        <source>Converts the job as it is set now, and writes a folder for a real toolchain. Its README gives the next commands, and its test data checks the board.</source>
        <translation>按当前设置转换任务，并为真实的工具链写出一个文件夹。其中的 README 给出后续命令，测试数据可用于检验板端。</translation>
    </message>
    <message>
        <source>Write into</source>
        <translation>写入位置</translation>
    </message>
    <message>
        <source>Choose a folder</source>
        <translation>选择文件夹</translation>
    </message>
    <message>
        <source>Open the folder</source>
        <translation>打开文件夹</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>The same on the command line</source>
        <translation>等效的命令行</translation>
    </message>
    <message>
        <source>The same on the command line, once the project is saved</source>
        <translation>保存项目后等效的命令行</translation>
    </message>
    <message>
        <source>Export {} for {}</source>
        <translation>导出 {}，目标为 {}</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Done. Files written: {}.</source>
        <translation>完成。已写入的文件：{}。</translation>
    </message>
    <message>
        <source>Stopped.</source>
        <translation>已停止。</translation>
    </message>
</context>
<context>
    <name>ExportReportAction</name>
    <message>
        <source>Export re&amp;port…</source>
        <translation>导出报告(&amp;P)…</translation>
    </message>
    <message>
        <source>Export report</source>
        <translation>导出报告</translation>
    </message>
    <message>
        <source>Web pages (*.html)</source>
        <translation>网页 (*.html)</translation>
    </message>
    <message>
        <source>Wrote {}</source>
        <translation>已写入 {}</translation>
    </message>
    <message>
        <source>The report is in {}

Open it in your browser?</source>
        <translation>报告已保存到 {}

是否在浏览器中打开？</translation>
    </message>
</context>
<context>
    <name>Field</name>
    <message>
        <source>Not set</source>
        <translation>未设置</translation>
    </message>
    <message>
        <source>Default</source>
        <translation>默认</translation>
    </message>
    <message>
        <source>All files (*)</source>
        <translation>所有文件 (*)</translation>
    </message>
    <message>
        <source>Choose a folder</source>
        <translation>选择文件夹</translation>
    </message>
    <message>
        <source>Choose a file</source>
        <translation>选择文件</translation>
    </message>
    <message>
        <source>Applies when {}.</source>
        <translation>生效条件：{}。</translation>
    </message>
</context>
<context>
    <name>FindingCard</name>
    <message>
        <source>Fix</source>
        <translation>修复</translation>
    </message>
    <message>
        <source>Change the job&apos;s settings and run again. Undo takes it back.</source>
        <translation>更改任务的设置并重新运行。可以撤销。</translation>
    </message>
    <message>
        <source>Show in the graph:</source>
        <translation>在网络图中显示：</translation>
    </message>
    <message>
        <source>Measured gain: {0:.1f} → {1:.1f} {2}</source>
        <translation>实测提升：{0:.1f} → {1:.1f} {2}</translation>
    </message>
    <message>
        <source>Estimated gain: {0:.1f} → {1:.1f} {2}</source>
        <translation>估计提升：{0:.1f} → {1:.1f} {2}</translation>
    </message>
</context>
<context>
    <name>Form</name>
    <message>
        <source>This is required.</source>
        <translation>此项必填。</translation>
    </message>
    <message>
        <source>Nothing is at this path.</source>
        <translation>该路径不存在。</translation>
    </message>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>No</source>
        <translation>否</translation>
    </message>
</context>
<context>
    <name>GraphPanel</name>
    <message>
        <source>Source</source>
        <translation>原始</translation>
    </message>
    <message>
        <source>The layers as the model file states them</source>
        <translation>模型文件中定义的层</translation>
    </message>
    <message>
        <source>Optimized</source>
        <translation>优化后</translation>
    </message>
    <message>
        <source>After folding and simplifying, shared between the NPU and the CPU</source>
        <translation>经过折叠和化简，并已划分到 NPU 和 CPU</translation>
    </message>
    <message>
        <source>Compiled</source>
        <translation>编译后</translation>
    </message>
    <message>
        <source>The quantized layers of the last run (F5)</source>
        <translation>上次运行 (F5) 得到的量化层</translation>
    </message>
    <message>
        <source>Fit the whole graph</source>
        <translation>显示整个网络图</translation>
    </message>
    <message>
        <source>Fold or unfold all repeated blocks (Space for one)</source>
        <translation>折叠或展开所有重复块（空格键只作用于一个）</translation>
    </message>
    <message>
        <source>Export this view as SVG or PNG</source>
        <translation>将此视图导出为 SVG 或 PNG</translation>
    </message>
    <message>
        <source>Zoom out (Ctrl+wheel)</source>
        <translation>缩小 (Ctrl+滚轮)</translation>
    </message>
    <message>
        <source>Zoom in (Ctrl+wheel)</source>
        <translation>放大 (Ctrl+滚轮)</translation>
    </message>
    <message>
        <source>Actual size</source>
        <translation>实际大小</translation>
    </message>
    <message>
        <source>Export the graph</source>
        <translation>导出网络图</translation>
    </message>
    <message>
        <source>This model cannot be imported, so only its wiring is drawn. See Problems.</source>
        <translation>无法导入此模型，因此只画出连接关系。详见“问题”。</translation>
    </message>
</context>
<context>
    <name>Group</name>
    <message>
        <source>{} more</source>
        <translation>另有 {} 项</translation>
    </message>
    <message>
        <source>Fewer</source>
        <translation>收起</translation>
    </message>
</context>
<context>
    <name>Headline</name>
    <message>
        <source>Latency on {}</source>
        <translation>{} 上的时延</translation>
    </message>
    <message>
        <source>best guess {}</source>
        <translation>最佳估计 {}</translation>
    </message>
    <message>
        <source>Frames per second</source>
        <translation>每秒帧数</translation>
    </message>
    <message>
        <source>{} pipelined</source>
        <translation>流水线运行时 {}</translation>
    </message>
    <message>
        <source>DRAM traffic per run</source>
        <translation>单次推理 DRAM 读写量</translation>
    </message>
    <message>
        <source>about {}</source>
        <translation>约 {}</translation>
    </message>
    <message>
        <source>MAC utilisation</source>
        <translation>MAC 利用率</translation>
    </message>
    <message>
        <source>{} of MACs on the NPU</source>
        <translation>{} 的 MAC 在 NPU 上</translation>
    </message>
</context>
<context>
    <name>HeatMaps</name>
    <message>
        <source>Scroll to zoom, drag to pan, and double-click to see it all.</source>
        <translation>滚轮缩放，拖动平移，双击显示全部。</translation>
    </message>
    <message>
        <source>Float and quantized share one colour scale. {}</source>
        <translation>浮点与量化共用色标。{}</translation>
    </message>
    <message>
        <source>Quantized less float. Speckle is rounding; a patch is often clipping.</source>
        <translation>量化值减浮点值。散点来自舍入，成片的多为截断。</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
</context>
<context>
    <name>Histogram</name>
    <message>
        <source>Clipping range</source>
        <translation>截断范围</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Value</source>
        <translation>数值</translation>
    </message>
    <message>
        <source>Value ÷ its channel&apos;s scale</source>
        <translation>数值 ÷ 所在通道的缩放系数</translation>
    </message>
    <message>
        <source>Value, spaced as the logarithmic codes are</source>
        <translation>数值（按对数码值的间隔排列）</translation>
    </message>
</context>
<context>
    <name>JobCommands</name>
    <message>
        <source>&amp;Duplicate job</source>
        <translation>复制任务(&amp;D)</translation>
    </message>
    <message>
        <source>Duplicate this job, to try other settings (Ctrl+D)</source>
        <translation>复制此任务，以尝试其他设置 (Ctrl+D)</translation>
    </message>
    <message>
        <source>Re&amp;name job…</source>
        <translation>重命名任务(&amp;N)…</translation>
    </message>
    <message>
        <source>De&amp;lete job</source>
        <translation>删除任务(&amp;L)</translation>
    </message>
    <message>
        <source>Rename job</source>
        <translation>重命名任务</translation>
    </message>
    <message>
        <source>New name</source>
        <translation>新名称</translation>
    </message>
</context>
<context>
    <name>LayerCosts</name>
    <message>
        <source>MAC array</source>
        <translation>MAC 阵列</translation>
    </message>
    <message>
        <source>Multiplying takes the longest.</source>
        <translation>乘法运算耗时最长。</translation>
    </message>
    <message>
        <source>Vector unit</source>
        <translation>向量单元</translation>
    </message>
    <message>
        <source>Work on single values takes the longest.</source>
        <translation>逐元素运算耗时最长。</translation>
    </message>
    <message>
        <source>DRAM</source>
        <translation>DRAM</translation>
    </message>
    <message>
        <source>It waits for data to or from DRAM.</source>
        <translation>在等待 DRAM 读写。</translation>
    </message>
    <message>
        <source>Transfers</source>
        <translation>数据搬运</translation>
    </message>
    <message>
        <source>It waits for copies on the chip.</source>
        <translation>在等待片上数据搬运。</translation>
    </message>
    <message>
        <source>Overhead</source>
        <translation>启动开销</translation>
    </message>
    <message>
        <source>Starting it takes longer than its work.</source>
        <translation>启动耗时超过计算本身。</translation>
    </message>
    <message>
        <source>Host</source>
        <translation>主机</translation>
    </message>
    <message>
        <source>The CPU does the work.</source>
        <translation>由 CPU 完成计算。</translation>
    </message>
    <message>
        <source>Free</source>
        <translation>无开销</translation>
    </message>
    <message>
        <source>It needs no work of its own.</source>
        <translation>该层本身无需计算。</translation>
    </message>
    <message>
        <source>{}MACs in about {}cycles</source>
        <translation>{}MAC，约 {}个周期</translation>
    </message>
    <message>
        <source>Input {}, weights {}, output {}</source>
        <translation>输入 {}，权重 {}，输出 {}</translation>
    </message>
    <message>
        <source>Its output lies in: {}</source>
        <translation>输出位于：{}</translation>
    </message>
    <message>
        <source>CPU: {}</source>
        <translation>CPU：{}</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Kind</source>
        <translation>类型</translation>
    </message>
    <message>
        <source>Time</source>
        <translation>耗时</translation>
    </message>
    <message>
        <source>What the layer adds to the best guess of the latency</source>
        <translation>该层在时延最佳估计中所占的时间</translation>
    </message>
    <message>
        <source>Share</source>
        <translation>占比</translation>
    </message>
    <message>
        <source>Its part of the whole run</source>
        <translation>在整次运行中所占的比例</translation>
    </message>
    <message>
        <source>MAC use</source>
        <translation>利用率</translation>
    </message>
    <message>
        <source>Its MACs over what the array could do in the same time</source>
        <translation>该层的 MAC 数与阵列同一时间内可完成的 MAC 数之比</translation>
    </message>
    <message>
        <source>Bytes read from and written to DRAM</source>
        <translation>读写 DRAM 的字节数</translation>
    </message>
    <message>
        <source>Bound by</source>
        <translation>瓶颈</translation>
    </message>
    <message>
        <source>What takes most of the layer&apos;s time</source>
        <translation>该层的时间主要花在哪里</translation>
    </message>
</context>
<context>
    <name>LayerMenu</name>
    <message>
        <source>Marks wait for the check, which needs valid settings</source>
        <translation>检查完成后才能标记，而检查需要有效的设置</translation>
    </message>
    <message>
        <source>Marks wait until the model can be imported</source>
        <translation>模型能够导入后才能标记</translation>
    </message>
    <message>
        <source>Mark this layer in the Source graph</source>
        <translation>请在“原始”网络图中标记该层</translation>
    </message>
    <message>
        <source>Report its output</source>
        <translation>上报该层输出</translation>
    </message>
    <message>
        <source>High precision: read 16 bits</source>
        <translation>高精度：读取 16 位</translation>
    </message>
    <message>
        <source>High precision: write 16 bits</source>
        <translation>高精度：写出 16 位</translation>
    </message>
    <message>
        <source>Run on the CPU</source>
        <translation>在 CPU 上运行</translation>
    </message>
    <message>
        <source>Set the range of its output…</source>
        <translation>设置其输出范围…</translation>
    </message>
    <message>
        <source>Leave its range to calibration</source>
        <translation>由校准决定其范围</translation>
    </message>
    <message>
        <source>The mark _hp has an effect only with compile_mode 2, which gives marked layers 16 bits. Switch to that mode?</source>
        <translation>_hp 标记仅在 compile_mode 为 2 时生效，该模式下被标记的层使用 16 位。是否切换到该模式？</translation>
    </message>
</context>
<context>
    <name>LayersPanel</name>
    <message>
        <source>Accumulated</source>
        <translation>累积</translation>
    </message>
    <message>
        <source>Layer alone</source>
        <translation>单层</translation>
    </message>
    <message>
        <source>With the error of all layers before it</source>
        <translation>包含之前所有层的误差</translation>
    </message>
    <message>
        <source>The layer&apos;s own error, from exact inputs</source>
        <translation>输入无误差时，该层自身的误差</translation>
    </message>
    <message>
        <source>CPU: {}</source>
        <translation>CPU：{}</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Kind</source>
        <translation>类型</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Signal to quantization noise: higher is better</source>
        <translation>信号量化噪声比：越高越好</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦</translation>
    </message>
    <message>
        <source>Cosine similarity to float: 1 is the same direction</source>
        <translation>与浮点的余弦相似度：1 表示方向相同</translation>
    </message>
    <message>
        <source>Largest</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>The largest absolute difference from float</source>
        <translation>与浮点相差的最大绝对值</translation>
    </message>
    <message>
        <source>Press F5 to measure how far each layer strays from float.</source>
        <translation>按 F5 测量各层与浮点的偏差。</translation>
    </message>
    <message>
        <source>No layers measured yet</source>
        <translation>尚未测量各层误差</translation>
    </message>
</context>
<context>
    <name>LogModel</name>
    <message>
        <source>Click to go to line {} of {}.</source>
        <translation>点击跳转到第 {} 行（{}）。</translation>
    </message>
    <message>
        <source>Click to go to layer {}.</source>
        <translation>点击跳转到层 {}。</translation>
    </message>
</context>
<context>
    <name>LogPanel</name>
    <message>
        <source>Filter</source>
        <translation>筛选</translation>
    </message>
    <message>
        <source>Show only the lines that hold this text, in any case</source>
        <translation>只显示包含此文本的行，不区分大小写</translation>
    </message>
    <message>
        <source>Main steps and warnings</source>
        <translation>主要步骤和警告</translation>
    </message>
    <message>
        <source>Also files and settings</source>
        <translation>另含文件和设置</translation>
    </message>
    <message>
        <source>Also each layer</source>
        <translation>另含逐层信息</translation>
    </message>
    <message>
        <source>Everything</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>Copy the selected lines, or all that are shown</source>
        <translation>复制选中的行，或当前显示的所有行</translation>
    </message>
    <message>
        <source>Save the lines that are shown</source>
        <translation>保存当前显示的行</translation>
    </message>
    <message>
        <source>Clear the log</source>
        <translation>清空日志</translation>
    </message>
    <message>
        <source>Level</source>
        <translation>级别</translation>
    </message>
    <message>
        <source>Save the log</source>
        <translation>保存日志</translation>
    </message>
</context>
<context>
    <name>LogView</name>
    <message>
        <source>No line passes this level and filter.</source>
        <translation>没有符合此级别和筛选条件的行。</translation>
    </message>
    <message>
        <source>The steps of each run appear here.</source>
        <translation>每次运行的步骤将显示在这里。</translation>
    </message>
</context>
<context>
    <name>MainWindow</name>
    <message>
        <source>&amp;New project…</source>
        <translation>新建项目(&amp;N)…</translation>
    </message>
    <message>
        <source>&amp;Open project or config…</source>
        <translation>打开项目或配置(&amp;O)…</translation>
    </message>
    <message>
        <source>Open RuyiStudio or project &amp;folder…</source>
        <translation>打开 RuyiStudio 或项目文件夹(&amp;F)…</translation>
    </message>
    <message>
        <source>&amp;Save</source>
        <translation>保存(&amp;S)</translation>
    </message>
    <message>
        <source>Save a cop&amp;y of the edits…</source>
        <translation>另存修改的副本(&amp;Y)…</translation>
    </message>
    <message>
        <source>&amp;Close project</source>
        <translation>关闭项目(&amp;C)</translation>
    </message>
    <message>
        <source>&amp;Convert and simulate</source>
        <translation>转换并仿真(&amp;C)</translation>
    </message>
    <message>
        <source>Run a&amp;ll jobs</source>
        <translation>运行所有任务(&amp;L)</translation>
    </message>
    <message>
        <source>C&amp;ancel</source>
        <translation>取消(&amp;A)</translation>
    </message>
    <message>
        <source>&amp;Undo</source>
        <translation>撤销(&amp;U)</translation>
    </message>
    <message>
        <source>&amp;Redo</source>
        <translation>重做(&amp;R)</translation>
    </message>
    <message>
        <source>Tools</source>
        <translation>工具</translation>
    </message>
    <message>
        <source>Open project or config</source>
        <translation>打开项目或配置</translation>
    </message>
    <message>
        <source>Projects, configs and models (*.toml {});;All files (*)</source>
        <translation>项目、配置和模型 (*.toml {});;所有文件 (*)</translation>
    </message>
    <message>
        <source>Open a RuyiStudio or project folder</source>
        <translation>打开 RuyiStudio 或项目文件夹</translation>
    </message>
    <message>
        <source>Your edits are still here. The File menu can save a copy elsewhere.</source>
        <translation>修改仍然保留。可通过“文件”菜单把副本保存到别处。</translation>
    </message>
    <message>
        <source>A folder for copies of the edited files</source>
        <translation>用于存放已修改文件副本的文件夹</translation>
    </message>
    <message>
        <source>Wrote {}</source>
        <translation>已写入 {}</translation>
    </message>
    <message>
        <source>Save the changes to {}?</source>
        <translation>是否保存对 {} 的更改？</translation>
    </message>
    <message>
        <source>This project needs {} ({:.0f} MB) from
{}

Download it now?</source>
        <translation>此项目需要 {}（{:.0f} MB），来源：
{}

是否现在下载？</translation>
    </message>
</context>
<context>
    <name>MemoryChart</name>
    <message>
        <source>Memory map</source>
        <translation>内存分布</translation>
    </message>
    <message>
        <source>{} at {:#x}, for {}</source>
        <translation>{}，位于 {:#x}，持续 {}</translation>
    </message>
    <message>
        <source>Written by {}</source>
        <translation>由 {} 写入</translation>
    </message>
</context>
<context>
    <name>Menus</name>
    <message>
        <source>&amp;File</source>
        <translation>文件(&amp;F)</translation>
    </message>
    <message>
        <source>Open &amp;recent</source>
        <translation>最近打开(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Quit</source>
        <translation>退出(&amp;Q)</translation>
    </message>
    <message>
        <source>&amp;Edit</source>
        <translation>编辑(&amp;E)</translation>
    </message>
    <message>
        <source>&amp;View</source>
        <translation>视图(&amp;V)</translation>
    </message>
    <message>
        <source>&amp;Run</source>
        <translation>运行(&amp;R)</translation>
    </message>
    <message>
        <source>&amp;Reset layout</source>
        <translation>重置布局(&amp;R)</translation>
    </message>
    <message>
        <source>Dark</source>
        <translation>深色</translation>
    </message>
    <message>
        <source>Light</source>
        <translation>浅色</translation>
    </message>
    <message>
        <source>System</source>
        <translation>跟随系统</translation>
    </message>
    <message>
        <source>&amp;Theme</source>
        <translation>主题(&amp;T)</translation>
    </message>
    <message>
        <source>&amp;Language</source>
        <translation>语言(&amp;L)</translation>
    </message>
    <message>
        <source>&amp;About NPU Studio</source>
        <translation>关于 NPU Studio(&amp;A)</translation>
    </message>
    <message>
        <source>&amp;Help</source>
        <translation>帮助(&amp;H)</translation>
    </message>
    <message>
        <source>(not installed)</source>
        <translation>（未安装）</translation>
    </message>
    <message>
        <source>Converts, quantizes and simulates a trained network for an embedded NPU.
Its compiled files run in this simulator, and not on a board.</source>
        <translation>为嵌入式 NPU 转换、量化并仿真训练好的网络。
编译出的文件在本仿真器中运行，不能在板端运行。</translation>
    </message>
</context>
<context>
    <name>Meter</name>
    <message>
        <source>{} of {}</source>
        <translation>{} / {}</translation>
    </message>
</context>
<context>
    <name>Minimap</name>
    <message>
        <source>The whole graph, in the same colours. Click or drag to go there.</source>
        <translation>整个网络图，配色相同。点击或拖动可跳转。</translation>
    </message>
</context>
<context>
    <name>ModeSwitch</name>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Execute the compiled instructions on a model of the chip</source>
        <translation>在芯片模型上执行编译出的指令</translation>
    </message>
    <message>
        <source>Simulation</source>
        <translation>仿真</translation>
    </message>
    <message>
        <source>Simulate layer by layer: the same numbers, sooner</source>
        <translation>逐层仿真：结果相同，速度更快</translation>
    </message>
</context>
<context>
    <name>NewProjectDialog</name>
    <message>
        <source>New project</source>
        <translation>新建项目</translation>
    </message>
    <message>
        <source>Model</source>
        <translation>模型</translation>
    </message>
    <message>
        <source>The trained network, or a vendor&apos;s config that names it</source>
        <translation>训练好的网络，或指向它的厂商配置</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Its arithmetic and its limits are simulated</source>
        <translation>将仿真该芯片的运算方式和限制</translation>
    </message>
    <message>
        <source>Samples</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>Inputs to calibrate with and to test on</source>
        <translation>用于校准和测试的输入</translation>
    </message>
    <message>
        <source>Preprocessing</source>
        <translation>预处理</translation>
    </message>
    <message>
        <source>How pictures were prepared in training</source>
        <translation>训练时图片的处理方式</translation>
    </message>
    <message>
        <source>Finish</source>
        <translation>完成</translation>
    </message>
    <message>
        <source>Where the project goes</source>
        <translation>项目的保存位置</translation>
    </message>
    <message>
        <source>Your own values</source>
        <translation>自定义</translation>
    </message>
    <message>
        <source>Sets mean and scale as a well-known framework does</source>
        <translation>按常见框架的做法设置均值和缩放系数</translation>
    </message>
    <message>
        <source>Preset</source>
        <translation>预设</translation>
    </message>
    <message>
        <source>The same on the command line</source>
        <translation>等效的命令行</translation>
    </message>
    <message>
        <source>Back</source>
        <translation>上一步</translation>
    </message>
    <message>
        <source>Next</source>
        <translation>下一步</translation>
    </message>
    <message>
        <source>Create</source>
        <translation>创建</translation>
    </message>
    <message>
        <source>Everything can be changed later, in Settings</source>
        <translation>所有选项之后都可在“设置”中修改</translation>
    </message>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Each input has its own samples and preprocessing</source>
        <translation>每个输入都有各自的样本和预处理</translation>
    </message>
    <message>
        <source>For the input</source>
        <translation>当前输入</translation>
    </message>
    <message>
        <source>Reading the model…</source>
        <translation>正在读取模型…</translation>
    </message>
    <message>
        <source>Checking…</source>
        <translation>正在检查…</translation>
    </message>
    <message>
        <source>Not checked</source>
        <translation>未检查</translation>
    </message>
    <message>
        <source>Layers: {}</source>
        <translation>层数：{}</translation>
    </message>
    <message>
        <source>Input {}: {}</source>
        <translation>输入 {}：{}</translation>
    </message>
    <message>
        <source>Output {}: {}</source>
        <translation>输出 {}：{}</translation>
    </message>
    <message>
        <source>The config states the weights, calibration and preprocessing.</source>
        <translation>权重、校准和预处理由配置文件指定。</translation>
    </message>
    <message>
        <source>Without weights it can be drawn and checked, but not run.</source>
        <translation>没有权重时可以绘图和检查，但不能运行。</translation>
    </message>
    <message>
        <source>The config names the calibration samples.</source>
        <translation>校准样本由配置文件指定。</translation>
    </message>
    <message>
        <source>Correct the marked field to see a sample.</source>
        <translation>更正标出的字段后即可预览样本。</translation>
    </message>
    <message>
        <source>Each input needs samples: choose one after the other, at the top.</source>
        <translation>每个输入都需要样本：请在顶部逐个选择输入。</translation>
    </message>
    <message>
        <source>An input has no samples yet. A run needs some for each.</source>
        <translation>还有输入没有样本。运行时每个输入都需要样本。</translation>
    </message>
    <message>
        <source>Choose samples to see one here and check it.</source>
        <translation>选择样本后，可在此预览和检查。</translation>
    </message>
    <message>
        <source>There are no samples yet. Without them a float model cannot be calibrated, and no model can be simulated.</source>
        <translation>尚无样本。没有样本，浮点模型无法校准，任何模型都无法仿真。</translation>
    </message>
    <message>
        <source>Checking mean and scale…</source>
        <translation>正在检查均值和缩放系数…</translation>
    </message>
    <message>
        <source>Samples found: {}</source>
        <translation>找到的样本数：{}</translation>
    </message>
    <message>
        <source>Mean and scale are not checked: {}</source>
        <translation>未检查均值和缩放系数：{}</translation>
    </message>
</context>
<context>
    <name>Node</name>
    <message>
        <source>Double-click to unfold</source>
        <translation>双击展开</translation>
    </message>
    <message>
        <source>With {}</source>
        <translation>融合了 {}</translation>
    </message>
</context>
<context>
    <name>Notice</name>
    <message>
        <source>Dismiss</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>{}… (the log has the rest)</source>
        <translation>{}…（其余内容见日志）</translation>
    </message>
</context>
<context>
    <name>PairTable</name>
    <message>
        <source>Correct the pair. Layers of the file&apos;s size are offered.</source>
        <translation>更正配对。可选的是大小与该文件相符的层。</translation>
    </message>
    <message>
        <source>Layer of this file</source>
        <translation>此文件对应的层</translation>
    </message>
    <message>
        <source>you</source>
        <translation>手动</translation>
    </message>
    <message>
        <source>name</source>
        <translation>名称</translation>
    </message>
    <message>
        <source>shape</source>
        <translation>形状</translation>
    </message>
    <message>
        <source>order</source>
        <translation>顺序</translation>
    </message>
    <message>
        <source>agreement</source>
        <translation>数值吻合</translation>
    </message>
    <message>
        <source>Not compared</source>
        <translation>未比对</translation>
    </message>
    <message>
        <source>Layer</source>
        <translation>层</translation>
    </message>
    <message>
        <source>File</source>
        <translation>文件</translation>
    </message>
    <message>
        <source>Paired by</source>
        <translation>配对依据</translation>
    </message>
    <message>
        <source>The file&apos;s name or shape, its number, or the layer it agrees with</source>
        <translation>文件的名称、形状、编号，或与其数值吻合的层</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>The simulated signal over the difference: higher is better</source>
        <translation>仿真信号与差值之比：越高越好</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦</translation>
    </message>
    <message>
        <source>Largest</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>The largest absolute difference</source>
        <translation>差值的最大绝对值</translation>
    </message>
    <message>
        <source>Equal codes</source>
        <translation>码值一致率</translation>
    </message>
    <message>
        <source>The share of stored integers that are the same, if the file has any</source>
        <translation>文件中存有整数时，其中相同者所占的比例</translation>
    </message>
    <message>
        <source>Automatic</source>
        <translation>自动</translation>
    </message>
    <message>
        <source>Automatic: {}</source>
        <translation>自动：{}</translation>
    </message>
    <message>
        <source>Leave out</source>
        <translation>不比对</translation>
    </message>
</context>
<context>
    <name>PerformancePanel</name>
    <message>
        <source>Export Chrome &amp;trace…</source>
        <translation>导出 Chrome 跟踪文件(&amp;T)…</translation>
    </message>
    <message>
        <source>Export &amp;disassembly…</source>
        <translation>导出反汇编(&amp;D)…</translation>
    </message>
    <message>
        <source>Export</source>
        <translation>导出</translation>
    </message>
    <message>
        <source>This run compiled no program, so there is nothing to time.</source>
        <translation>本次运行没有编译出程序，因此无法估算耗时。</translation>
    </message>
    <message>
        <source>No estimate</source>
        <translation>没有估算结果</translation>
    </message>
    <message>
        <source>Press F5 to compile the network and see its time and memory.</source>
        <translation>按 F5 编译网络，查看其耗时和内存。</translation>
    </message>
    <message>
        <source>No estimate yet</source>
        <translation>尚无估算结果</translation>
    </message>
    <message>
        <source>The settings have changed since this run. Press F5 to run again.</source>
        <translation>本次运行之后设置已更改。按 F5 重新运行。</translation>
    </message>
    <message>
        <source>Chrome traces (*.json)</source>
        <translation>Chrome 跟踪文件 (*.json)</translation>
    </message>
    <message>
        <source>Text files (*.txt)</source>
        <translation>文本文件 (*.txt)</translation>
    </message>
    <message>
        <source>Wrote {}</source>
        <translation>已写入 {}</translation>
    </message>
</context>
<context>
    <name>PluginStrip</name>
    <message>
        <source>Review the plug-in…</source>
        <translation>查看插件…</translation>
    </message>
    <message>
        <source>Write a custom layer…</source>
        <translation>编写自定义层…</translation>
    </message>
    <message>
        <source>This job needs Python code that you have not trusted yet: {}</source>
        <translation>此任务需要你尚未信任的 Python 代码：{}</translation>
    </message>
    <message>
        <source>Nothing can run some of these layers. A short Python file can.</source>
        <translation>其中一些层无法运行。可以用一个简短的 Python 文件来实现它们。</translation>
    </message>
    <message>
        <source>{} is a program. If you trust it, it runs with the job, and can do all that you can do on this computer. You will be asked again if its text changes.</source>
        <translation>{} 是一个程序。如果你信任它，它将随任务运行，并能做你在这台电脑上能做的一切。若其内容改变，将再次询问你。</translation>
    </message>
    <message>
        <source>Trust this plug-in?</source>
        <translation>信任此插件？</translation>
    </message>
    <message>
        <source>Trust</source>
        <translation>信任</translation>
    </message>
    <message>
        <source>You trust {} as it is now.</source>
        <translation>你信任当前内容的 {}。</translation>
    </message>
    <message>
        <source>Plug-in</source>
        <translation>插件</translation>
    </message>
    <message>
        <source>Stop trusting</source>
        <translation>不再信任</translation>
    </message>
    <message>
        <source>This is filled in from the model. Complete `run` here, or later in your own editor. It is saved as {} and is then the job&apos;s plug-in.</source>
        <translation>此内容根据模型生成。请在此处或稍后在你自己的编辑器中补全 `run`。它将保存为 {}，并成为该任务的插件。</translation>
    </message>
    <message>
        <source>Write a custom layer</source>
        <translation>编写自定义层</translation>
    </message>
    <message>
        <source>Save</source>
        <translation>保存</translation>
    </message>
</context>
<context>
    <name>PreviewCard</name>
    <message>
        <source>Resized and cropped. The least value is drawn black, and the greatest white.</source>
        <translation>已缩放并裁剪。最小值显示为黑色，最大值显示为白色。</translation>
    </message>
    <message>
        <source>Next sample</source>
        <translation>下一个样本</translation>
    </message>
    <message>
        <source>These draw no warning:</source>
        <translation>以下预设不会触发警告：</translation>
    </message>
    <message>
        <source>What the network sees</source>
        <translation>网络看到的图像</translation>
    </message>
    <message>
        <source>Input</source>
        <translation>输入</translation>
    </message>
    <message>
        <source>{} {:.3g} to {:.3g}</source>
        <translation>{} {:.3g} 至 {:.3g}</translation>
    </message>
    <message>
        <source>Values: {}</source>
        <translation>数值：{}</translation>
    </message>
    <message>
        <source>✓ The values are about the size seen in training.</source>
        <translation>✓ 数值大小与训练时相近。</translation>
    </message>
    <message>
        <source>No gross error shows.</source>
        <translation>未发现明显错误。</translation>
    </message>
    <message>
        <source>The scale hardly changes which class wins.</source>
        <translation>缩放系数几乎不影响分类结果。</translation>
    </message>
    <message>
        <source>The values look too large for this model.</source>
        <translation>对此模型而言，数值似乎过大。</translation>
    </message>
    <message>
        <source>The values look too small for this model.</source>
        <translation>对此模型而言，数值似乎过小。</translation>
    </message>
    <message>
        <source>The mean looks wrong for this model.</source>
        <translation>对此模型而言，均值似乎有误。</translation>
    </message>
    <message>
        <source>This model keeps no record of its training values: check the source.</source>
        <translation>此模型未记录训练时的数值：请查阅模型来源。</translation>
    </message>
    <message>
        <source>Layer &apos;{0}&apos; gets values {1:.3g} deviations from its stored mean.</source>
        <translation>层“{0}”的输入偏离其保存的均值 {1:.3g} 个标准差。</translation>
    </message>
    <message>
        <source>Layer &apos;{0}&apos; gets {1:.3g} times the spread that it has stored.</source>
        <translation>层“{0}”的输入离散程度是其保存值的 {1:.3g} 倍。</translation>
    </message>
    <message>
        <source>Layer &apos;{0}&apos; answers with a spread of {1:.3g}; 0.1 to 100 is usual.</source>
        <translation>层“{0}”的输出离散程度为 {1:.3g}，通常为 0.1 至 100。</translation>
    </message>
    <message>
        <source>Its outputs hardly differ from one sample to the next.</source>
        <translation>不同样本的输出几乎没有差别。</translation>
    </message>
    <message>
        <source>Its last layer gives values of about {1:.0f}; under 30 is usual.</source>
        <translation>最后一层的输出约为 {1:.0f}，通常小于 30。</translation>
    </message>
</context>
<context>
    <name>ProblemsPanel</name>
    <message>
        <source>Error</source>
        <translation>错误</translation>
    </message>
    <message>
        <source>Warning</source>
        <translation>警告</translation>
    </message>
    <message>
        <source>Note</source>
        <translation>提示</translation>
    </message>
    <message>
        <source>Where</source>
        <translation>位置</translation>
    </message>
    <message>
        <source>Problem</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>Fix</source>
        <translation>解决办法</translation>
    </message>
    <message>
        <source>Config, line {}</source>
        <translation>配置第 {} 行</translation>
    </message>
    <message>
        <source>{} was not found: {}</source>
        <translation>找不到 {}：{}</translation>
    </message>
    <message>
        <source>Locate it in Settings.</source>
        <translation>请在“设置”中定位。</translation>
    </message>
    <message>
        <source>Run the import job first: it writes this file.</source>
        <translation>请先运行导入任务：此文件由它生成。</translation>
    </message>
    <message>
        <source>The whole network</source>
        <translation>整个网络</translation>
    </message>
    <message>
        <source>{}, line {}</source>
        <translation>{}，第 {} 行</translation>
    </message>
    <message>
        <source>The model is checked once the errors below are mended.</source>
        <translation>修正下列错误后才会检查模型。</translation>
    </message>
    <message>
        <source>Not checked. {}</source>
        <translation>未检查。{}</translation>
    </message>
    <message>
        <source>✓ Simulates here</source>
        <translation>✓ 可在此仿真</translation>
    </message>
    <message>
        <source>✕ Cannot be simulated here</source>
        <translation>✕ 无法在此仿真</translation>
    </message>
    <message>
        <source>✓ The toolchain of {} takes it as it is</source>
        <translation>✓ {} 的工具链可直接接受</translation>
    </message>
    <message>
        <source>✕ The toolchain of {} would refuse it</source>
        <translation>✕ {} 的工具链会拒绝</translation>
    </message>
    <message>
        <source>Segments: {} NPU, {} CPU</source>
        <translation>分段：NPU {} 段，CPU {} 段</translation>
    </message>
    <message>
        <source>From the last valid settings</source>
        <translation>基于上一次有效的设置</translation>
    </message>
</context>
<context>
    <name>ProjectTree</name>
    <message>
        <source>Right-click to duplicate or rename</source>
        <translation>右键点击可复制或重命名</translation>
    </message>
</context>
<context>
    <name>RangeDialog</name>
    <message>
        <source>Range of {}</source>
        <translation>{} 的范围</translation>
    </message>
    <message>
        <source>Lowest</source>
        <translation>最小值</translation>
    </message>
    <message>
        <source>Highest</source>
        <translation>最大值</translation>
    </message>
    <message>
        <source>Two numbers, which take the place of calibration for this output. Values beyond them are clipped. The range is widened to hold zero.</source>
        <translation>用这两个数代替此输出的校准结果。超出的值会被截断。范围会扩展到包含零。</translation>
    </message>
</context>
<context>
    <name>Ranges</name>
    <message>
        <source>Channel</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Clipping range</source>
        <translation>截断范围</translation>
    </message>
    <message>
        <source>A channel that fills little of its range gets few codes.</source>
        <translation>只占范围一小部分的通道，分到的码值很少。</translation>
    </message>
</context>
<context>
    <name>ResultsPanel</name>
    <message>
        <source>Diagnosis</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>See the causes that were found, and their fixes</source>
        <translation>查看找到的原因及其修复方法</translation>
    </message>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦相似度</translation>
    </message>
    <message>
        <source>Largest error</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>Click Convert and simulate, or press F5.</source>
        <translation>点击“转换并仿真”，或按 F5。</translation>
    </message>
    <message>
        <source>No results yet</source>
        <translation>尚无结果</translation>
    </message>
    <message>
        <source>The output {} is far from float: {}. Check mean, scale and the calibration samples, then look in Accuracy for the layers that cost the most.</source>
        <translation>输出 {} 与浮点结果相差很大：{}。请检查均值、缩放系数和校准样本，再到“精度”中查看损失最大的层。</translation>
    </message>
    <message>
        <source>This result is out of date. Press F5 to run again.</source>
        <translation>此结果已过期。按 F5 重新运行。</translation>
    </message>
    <message>
        <source>and {} more</source>
        <translation>另有 {} 项</translation>
    </message>
    <message>
        <source>From run {}, made {}</source>
        <translation>来自运行 {}，时间 {}</translation>
    </message>
    <message>
        <source>Same boxes as float</source>
        <translation>与浮点一致的检测框</translation>
    </message>
    <message>
        <source>Same pixels as float</source>
        <translation>与浮点一致的像素</translation>
    </message>
    <message>
        <source>Cosine to float</source>
        <translation>与浮点的余弦相似度</translation>
    </message>
    <message>
        <source>PSNR against float</source>
        <translation>相对于浮点的 PSNR</translation>
    </message>
    <message>
        <source>of {} tested</source>
        <translation>共测试 {} 个</translation>
    </message>
    <message>
        <source>Same class as float</source>
        <translation>与浮点分类一致</translation>
    </message>
    <message>
        <source>{} in float</source>
        <translation>浮点为 {}</translation>
    </message>
    <message>
        <source>Top-1 accuracy</source>
        <translation>Top-1 准确率</translation>
    </message>
    <message>
        <source>with no float model</source>
        <translation>无浮点模型</translation>
    </message>
    <message>
        <source>Samples simulated</source>
        <translation>已仿真的样本</translation>
    </message>
    <message>
        <source>Top-5 accuracy</source>
        <translation>Top-5 准确率</translation>
    </message>
    <message>
        <source>of labelled samples</source>
        <translation>按有标签的样本计</translation>
    </message>
    <message>
        <source>Output SQNR</source>
        <translation>输出 SQNR</translation>
    </message>
    <message>
        <source>Worst output&apos;s SQNR</source>
        <translation>最差输出的 SQNR</translation>
    </message>
    <message>
        <source>cosine {}</source>
        <translation>余弦相似度 {}</translation>
    </message>
    <message>
        <source>{} of {}</source>
        <translation>{} / {}</translation>
    </message>
    <message>
        <source>target {}</source>
        <translation>目标芯片 {}</translation>
    </message>
    <message>
        <source>Layers on the NPU</source>
        <translation>NPU 上的层</translation>
    </message>
    <message>
        <source>Noisiest layer alone</source>
        <translation>单层噪声最大的层</translation>
    </message>
</context>
<context>
    <name>RunBar</name>
    <message>
        <source>Mode</source>
        <translation>模式</translation>
    </message>
</context>
<context>
    <name>RunList</name>
    <message>
        <source>Click one to compare, or Ctrl+click two</source>
        <translation>点击一项对比，或 Ctrl+点击两项</translation>
    </message>
    <message>
        <source>Runs</source>
        <translation>运行记录</translation>
    </message>
    <message>
        <source>When</source>
        <translation>时间</translation>
    </message>
    <message>
        <source>Target</source>
        <translation>目标芯片</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Of the worst output</source>
        <translation>取最差的输出</translation>
    </message>
    <message>
        <source>Top-1</source>
        <translation>Top-1</translation>
    </message>
    <message>
        <source>Latency</source>
        <translation>时延</translation>
    </message>
</context>
<context>
    <name>Runner</name>
    <message>
        <source>Cancelled.</source>
        <translation>已取消。</translation>
    </message>
    <message>
        <source>Loading the simulator</source>
        <translation>正在加载仿真器</translation>
    </message>
    <message>
        <source>Starting</source>
        <translation>正在启动</translation>
    </message>
    <message>
        <source>Job {}</source>
        <translation>任务 {}</translation>
    </message>
    <message>
        <source>Done, on the {} kernels</source>
        <translation>完成，使用 {} 内核</translation>
    </message>
    <message>
        <source>Reading the compiled network</source>
        <translation>正在读取已编译的网络</translation>
    </message>
    <message>
        <source>They come from the compiled file. Nothing is calibrated again.</source>
        <translation>张量由编译文件算出，不会重新校准。</translation>
    </message>
    <message>
        <source>Bringing the tensors back…</source>
        <translation>正在恢复张量…</translation>
    </message>
    <message>
        <source>Running…</source>
        <translation>正在运行…</translation>
    </message>
    <message>
        <source>Tensors return when the run ends.</source>
        <translation>运行结束后即可查看张量。</translation>
    </message>
    <message>
        <source>Press F5 to run again.</source>
        <translation>按 F5 重新运行。</translation>
    </message>
    <message>
        <source>This result is out of date</source>
        <translation>此结果已过期</translation>
    </message>
    <message>
        <source>These tensors are no longer in memory</source>
        <translation>这些张量已不在内存中</translation>
    </message>
    <message>
        <source>No tensors to show</source>
        <translation>没有可显示的张量</translation>
    </message>
</context>
<context>
    <name>Safeguards</name>
    <message>
        <source>Reload</source>
        <translation>重新加载</translation>
    </message>
    <message>
        <source>Keep mine</source>
        <translation>保留我的版本</translation>
    </message>
    <message>
        <source>Recover</source>
        <translation>恢复</translation>
    </message>
    <message>
        <source>Discard</source>
        <translation>放弃</translation>
    </message>
    <message>
        <source>Another program has changed {}, and you have unsaved edits there.</source>
        <translation>其他程序修改了 {}，而你在其中有未保存的修改。</translation>
    </message>
    <message>
        <source>{} is no longer on disk. Save writes it again.</source>
        <translation>{} 已不在磁盘上。保存时会重新写入。</translation>
    </message>
    <message>
        <source>NPU Studio stopped before your edits to {} were saved.</source>
        <translation>NPU Studio 上次退出时，你对 {} 的修改尚未保存。</translation>
    </message>
</context>
<context>
    <name>Samples</name>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Test samples: click one to see it above</source>
        <translation>测试样本：点击即可在上方查看</translation>
    </message>
    <message>
        <source>Quantized says {}</source>
        <translation>量化结果为 {}</translation>
    </message>
    <message>
        <source>The Tensor panel shows this sample.</source>
        <translation>“张量”面板显示的是此样本。</translation>
    </message>
    <message>
        <source>Quantized says {}, and float says {}</source>
        <translation>量化结果为 {}，浮点结果为 {}</translation>
    </message>
    <message>
        <source>Both say {}</source>
        <translation>两者均为 {}</translation>
    </message>
    <message>
        <source>labelled {}</source>
        <translation>标签为 {}</translation>
    </message>
    <message>
        <source>Cosine to float: {}. The most similar samples:</source>
        <translation>与浮点的余弦相似度：{}。最相似的样本：</translation>
    </message>
    <message>
        <source>PSNR against float: {}</source>
        <translation>相对于浮点的 PSNR：{}</translation>
    </message>
    <message>
        <source>Same pixels as float: {}</source>
        <translation>与浮点一致的像素：{}</translation>
    </message>
    <message>
        <source>Same boxes as float, at {:.2f}: {}</source>
        <translation>阈值 {:.2f} 下与浮点一致的检测框：{}</translation>
    </message>
    <message>
        <source>Boxes: {} quantized</source>
        <translation>检测框：量化 {} 个</translation>
    </message>
    <message>
        <source>{} in float</source>
        <translation>浮点 {} 个</translation>
    </message>
</context>
<context>
    <name>SaveButton</name>
    <message>
        <source>Save the whole tensor as .npy</source>
        <translation>将整个张量保存为 .npy</translation>
    </message>
    <message>
        <source>Float values…</source>
        <translation>浮点值…</translation>
    </message>
    <message>
        <source>Quantized values…</source>
        <translation>量化值…</translation>
    </message>
    <message>
        <source>Stored codes…</source>
        <translation>存储的码值…</translation>
    </message>
    <message>
        <source>Difference…</source>
        <translation>差值…</translation>
    </message>
    <message>
        <source>Save tensor</source>
        <translation>保存张量</translation>
    </message>
    <message>
        <source>NumPy arrays (*.npy)</source>
        <translation>NumPy 数组 (*.npy)</translation>
    </message>
    <message>
        <source>Wrote {}</source>
        <translation>已写入 {}</translation>
    </message>
</context>
<context>
    <name>Scatter</name>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Exact values lie on the diagonal. Clipping is flat.</source>
        <translation>无误差的值落在对角线上，截断处呈水平。</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>Rounding makes a band, and a wrong gain tilts it.</source>
        <translation>舍入形成带状分布，增益有误则使其倾斜。</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Exact</source>
        <translation>无误差</translation>
    </message>
    <message>
        <source>Limits</source>
        <translation>上下限</translation>
    </message>
    <message>
        <source>{:,} of {:,}, with the worst. Click a point to find it.</source>
        <translation>显示 {:,} / {:,} 个点，含误差最大者。点击可定位。</translation>
    </message>
    <message>
        <source>Click a point to find it.</source>
        <translation>点击一个点可定位。</translation>
    </message>
</context>
<context>
    <name>Scenes</name>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Score threshold</source>
        <translation>得分阈值</translation>
    </message>
</context>
<context>
    <name>SchedulerField</name>
    <message>
        <source>This computer</source>
        <translation>本机</translation>
    </message>
    <message>
        <source>Dask scheduler</source>
        <translation>Dask 调度器</translation>
    </message>
    <message>
        <source>A Dask scheduler&apos;s address: tcp://127.0.0.1:8786</source>
        <translation>Dask 调度器的地址：tcp://127.0.0.1:8786</translation>
    </message>
    <message>
        <source>Run on</source>
        <translation>运行于</translation>
    </message>
</context>
<context>
    <name>ScoreTable</name>
    <message>
        <source>Measure</source>
        <translation>指标</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>Points</source>
        <translation>百分点</translation>
    </message>
    <message>
        <source>Quantized minus float</source>
        <translation>量化减浮点</translation>
    </message>
    <message>
        <source>95% interval</source>
        <translation>95% 置信区间</translation>
    </message>
    <message>
        <source>Of the difference, or of the agreement. More samples narrow it</source>
        <translation>差值或一致率的区间。样本越多，区间越窄</translation>
    </message>
    <message>
        <source>Verdict</source>
        <translation>结论</translation>
    </message>
</context>
<context>
    <name>Search</name>
    <message>
        <source>Name or type</source>
        <translation>名称或类型</translation>
    </message>
    <message>
        <source>Find layers, fused ones too (Ctrl+F). Enter goes to the next, Esc clears.</source>
        <translation>查找层，包括已融合的层 (Ctrl+F)。Enter 跳到下一个，Esc 清除。</translation>
    </message>
    <message>
        <source>Previous (Shift+Enter)</source>
        <translation>上一个 (Shift+Enter)</translation>
    </message>
    <message>
        <source>Next (Enter)</source>
        <translation>下一个 (Enter)</translation>
    </message>
</context>
<context>
    <name>SearchableEditor</name>
    <message>
        <source>Find</source>
        <translation>查找</translation>
    </message>
    <message>
        <source>Previous match (Shift+F3)</source>
        <translation>上一个匹配项 (Shift+F3)</translation>
    </message>
    <message>
        <source>Next match (F3 or Enter)</source>
        <translation>下一个匹配项（F3 或 Enter）</translation>
    </message>
    <message>
        <source>Close the search (Esc)</source>
        <translation>关闭查找 (Esc)</translation>
    </message>
    <message>
        <source>{} of {}</source>
        <translation>{} / {}</translation>
    </message>
    <message>
        <source>Matches: {}</source>
        <translation>匹配项：{}</translation>
    </message>
    <message>
        <source>No matches</source>
        <translation>无匹配项</translation>
    </message>
</context>
<context>
    <name>SettingsPanel</name>
    <message>
        <source>What the project adds</source>
        <translation>项目补充的设置</translation>
    </message>
    <message>
        <source>The config does not name one. By default, the vendor&apos;s usual chip.</source>
        <translation>配置文件未指定芯片。默认使用该厂商的常用芯片。</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Project</source>
        <translation>项目</translation>
    </message>
</context>
<context>
    <name>Sheet</name>
    <message>
        <source>{} × {} layers</source>
        <translation>{} × {} 层</translation>
    </message>
</context>
<context>
    <name>Surveyor</name>
    <message>
        <source>Press F5 to download {} and run. You will be asked first.</source>
        <translation>按 F5 下载 {} 并运行。下载前会先询问。</translation>
    </message>
    <message>
        <source>The model is not here yet</source>
        <translation>模型尚未下载</translation>
    </message>
    <message>
        <source>Run the import job first: it writes the files that this one runs.</source>
        <translation>请先运行导入任务：本任务要运行的文件由它生成。</translation>
    </message>
    <message>
        <source>Nothing is imported yet</source>
        <translation>尚未导入</translation>
    </message>
    <message>
        <source>Press F5 to simulate it and see its layers.</source>
        <translation>按 F5 进行仿真并查看各层。</translation>
    </message>
    <message>
        <source>This job runs a compiled network</source>
        <translation>此任务运行的是已编译的网络</translation>
    </message>
    <message>
        <source>The graph cannot be shown</source>
        <translation>无法显示网络图</translation>
    </message>
</context>
<context>
    <name>SweepPanel</name>
    <message>
        <source>Sweep</source>
        <translation>批量对比</translation>
    </message>
    <message>
        <source>Chips: {}</source>
        <translation>芯片：{}</translation>
    </message>
    <message>
        <source>Precisions: {}</source>
        <translation>精度：{}</translation>
    </message>
    <message>
        <source>Open the folder with the table as CSV, JSON and HTML</source>
        <translation>打开存有 CSV、JSON 和 HTML 表格的文件夹</translation>
    </message>
    <message>
        <source>Save the prototxt first: a sweep reads files from disk.</source>
        <translation>请先保存 prototxt：批量对比从磁盘读取文件。</translation>
    </message>
    <message>
        <source>These rows may be out of date. Sweep redoes only those that are.</source>
        <translation>这些行可能已过期。批量对比只会重做已过期的行。</translation>
    </message>
    <message>
        <source>Sweep converts every job for each chosen chip and precision, and scores it on all its test samples. After Cancel it goes on where it stopped.</source>
        <translation>批量对比会按所选的每种芯片和精度转换每个任务，并在其全部测试样本上打分。取消后可从中断处继续。</translation>
    </message>
    <message>
        <source>Accuracy, latency and memory in one table</source>
        <translation>一张表看精度、时延和内存</translation>
    </message>
</context>
<context>
    <name>SweepTable</name>
    <message>
        <source>Click a row for its interval, or for why it has no figures.</source>
        <translation>点击某一行可查看其置信区间，或没有数据的原因。</translation>
    </message>
    <message>
        <source>{} on {} samples: {} points, with a 95% interval of {} to {}.</source>
        <translation>{}，{} 个样本：{} 个百分点，95% 置信区间为 {} 至 {}。</translation>
    </message>
    <message>
        <source>The vendor&apos;s toolchain would refuse it. Choose {} to see why.</source>
        <translation>厂商工具链会拒绝此模型。选择 {} 可查看原因。</translation>
    </message>
    <message>
        <source>Failed</source>
        <translation>失败</translation>
    </message>
    <message>
        <source>Skipped</source>
        <translation>已跳过</translation>
    </message>
    <message>
        <source>Yes</source>
        <translation>是</translation>
    </message>
    <message>
        <source>No</source>
        <translation>否</translation>
    </message>
    <message>
        <source>Job</source>
        <translation>任务</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>Bits</source>
        <translation>位宽</translation>
    </message>
    <message>
        <source>Fits</source>
        <translation>适配</translation>
    </message>
    <message>
        <source>Whether the vendor&apos;s toolchain takes the model as it is</source>
        <translation>厂商的工具链能否原样接受此模型</translation>
    </message>
    <message>
        <source>Score</source>
        <translation>得分</translation>
    </message>
    <message>
        <source>The quantized network&apos;s top-1, mAP, mIoU or verification accuracy</source>
        <translation>量化网络的 Top-1、mAP、mIoU 或验证准确率</translation>
    </message>
    <message>
        <source>Points</source>
        <translation>百分点</translation>
    </message>
    <message>
        <source>Quantized minus float. It is red where the loss is beyond noise</source>
        <translation>量化减浮点。损失超出噪声范围时显示为红色</translation>
    </message>
    <message>
        <source>Agreement</source>
        <translation>一致率</translation>
    </message>
    <message>
        <source>With float. It needs no labels</source>
        <translation>与浮点相比，无需标签</translation>
    </message>
    <message>
        <source>Latency</source>
        <translation>时延</translation>
    </message>
    <message>
        <source>Arena</source>
        <translation>内存池</translation>
    </message>
    <message>
        <source>Constants</source>
        <translation>常量</translation>
    </message>
</context>
<context>
    <name>Table</name>
    <message>
        <source>Copy the selected rows</source>
        <translation>复制所选行</translation>
    </message>
    <message>
        <source>Copy the table</source>
        <translation>复制表格</translation>
    </message>
</context>
<context>
    <name>TargetChooser</name>
    <message>
        <source>The default chip</source>
        <translation>默认芯片</translation>
    </message>
    <message>
        <source>Chip</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>The chip that this job is checked and converted for</source>
        <translation>此任务检查和转换所针对的芯片</translation>
    </message>
</context>
<context>
    <name>TaskBar</name>
    <message>
        <source>Cancel</source>
        <translation>取消</translation>
    </message>
    <message>
        <source>Starting</source>
        <translation>正在启动</translation>
    </message>
</context>
<context>
    <name>TensorPanel</name>
    <message>
        <source>Output</source>
        <translation>输出</translation>
    </message>
    <message>
        <source>What the layer gives for one sample</source>
        <translation>该层对一个样本的输出</translation>
    </message>
    <message>
        <source>Weights</source>
        <translation>权重</translation>
    </message>
    <message>
        <source>As the chip has them, with any batch norm folded in</source>
        <translation>芯片上的权重，已折叠 BatchNorm</translation>
    </message>
    <message>
        <source>Bias</source>
        <translation>偏置</translation>
    </message>
    <message>
        <source>As the chip has it, with any batch norm folded in</source>
        <translation>芯片上的偏置，已折叠 BatchNorm</translation>
    </message>
    <message>
        <source>Open the inspector in a large window of its own</source>
        <translation>在独立的大窗口中打开查看器</translation>
    </message>
    <message>
        <source>Enlarge</source>
        <translation>放大</translation>
    </message>
    <message>
        <source>The sample that the network is fed</source>
        <translation>输入网络的样本</translation>
    </message>
    <message>
        <source>Sample</source>
        <translation>样本</translation>
    </message>
    <message>
        <source>The inspector is in its own window.</source>
        <translation>查看器位于独立窗口中。</translation>
    </message>
    <message>
        <source>Bring it back</source>
        <translation>放回此处</translation>
    </message>
    <message>
        <source>Click one in the graph or in the table of layers.</source>
        <translation>在网络图或层列表中点击一层。</translation>
    </message>
    <message>
        <source>Pick a layer</source>
        <translation>请选择一层</translation>
    </message>
    <message>
        <source>Press F5, then pick a layer to see float beside quantized.</source>
        <translation>按 F5 后选择一层，即可并排查看浮点值与量化值。</translation>
    </message>
    <message>
        <source>No tensors yet</source>
        <translation>尚无张量</translation>
    </message>
    <message>
        <source>Fetching the tensor…</source>
        <translation>正在获取张量…</translation>
    </message>
    <message>
        <source>On the CPU: {}</source>
        <translation>在 CPU 上：{}</translation>
    </message>
    <message>
        <source>integers, in the input&apos;s scale × each filter&apos;s</source>
        <translation>整数，单位为输入缩放系数 × 各卷积核的缩放系数</translation>
    </message>
    <message>
        <source>Tuning gave the channels gains of {:.3g} to {:.3g}, in float too.</source>
        <translation>调优为各通道设置了 {:.3g} 至 {:.3g} 的增益，浮点值同样如此。</translation>
    </message>
    <message>
        <source>Constant channels that tuning set to zero: {}.</source>
        <translation>被调优置零的常量通道：{}。</translation>
    </message>
    <message>
        <source>Tensor inspector</source>
        <translation>张量查看器</translation>
    </message>
</context>
<context>
    <name>TimelineChart</name>
    <message>
        <source>Timeline</source>
        <translation>时间线</translation>
    </message>
    <message>
        <source>Host</source>
        <translation>主机</translation>
    </message>
    <message>
        <source>DMA</source>
        <translation>DMA</translation>
    </message>
    <message>
        <source>MAC array</source>
        <translation>MAC 阵列</translation>
    </message>
    <message>
        <source>Vector unit</source>
        <translation>向量单元</translation>
    </message>
    <message>
        <source>instruction {}</source>
        <translation>指令 {}</translation>
    </message>
</context>
<context>
    <name>ToolsMenu</name>
    <message>
        <source>&amp;Tools</source>
        <translation>工具(&amp;T)</translation>
    </message>
    <message>
        <source>Make an image &amp;list…</source>
        <translation>生成图片列表(&amp;L)…</translation>
    </message>
    <message>
        <source>Compute a &amp;mean file…</source>
        <translation>计算均值文件(&amp;M)…</translation>
    </message>
    <message>
        <source>&amp;Convert pictures for the board…</source>
        <translation>转换板端图片(&amp;C)…</translation>
    </message>
    <message>
        <source>Writes one picture&apos;s path on each line, for calibration or as test samples. For calibration, 20 to 50 pictures are usual.</source>
        <translation>每行写入一张图片的路径，用于校准或作为测试样本。校准通常使用 20 至 50 张图片。</translation>
    </message>
    <message>
        <source>Make an image list</source>
        <translation>生成图片列表</translation>
    </message>
    <message>
        <source>Pictures</source>
        <translation>图片</translation>
    </message>
    <message>
        <source>A folder</source>
        <translation>文件夹</translation>
    </message>
    <message>
        <source>Lists (*.txt)</source>
        <translation>列表 (*.txt)</translation>
    </message>
    <message>
        <source>List to write</source>
        <translation>输出列表</translation>
    </message>
    <message>
        <source>How many</source>
        <translation>数量</translation>
    </message>
    <message>
        <source>All</source>
        <translation>全部</translation>
    </message>
    <message>
        <source>Write whole paths, not ones from the list</source>
        <translation>写入绝对路径，而非相对于列表的路径</translation>
    </message>
    <message>
        <source>Averages the pictures. A .txt file gets each channel&apos;s mean on a line, and a .binaryproto file gets the whole mean image.</source>
        <translation>对图片求平均。.txt 文件每行写入一个通道的均值，.binaryproto 文件写入整张均值图像。</translation>
    </message>
    <message>
        <source>Compute a mean file</source>
        <translation>计算均值文件</translation>
    </message>
    <message>
        <source>Channel means (*.txt);;Mean image (*.binaryproto)</source>
        <translation>通道均值 (*.txt);;均值图像 (*.binaryproto)</translation>
    </message>
    <message>
        <source>mean.txt or mean.binaryproto</source>
        <translation>mean.txt 或 mean.binaryproto</translation>
    </message>
    <message>
        <source>File to write</source>
        <translation>输出文件</translation>
    </message>
    <message>
        <source>Grey</source>
        <translation>灰度</translation>
    </message>
    <message>
        <source>Channel order</source>
        <translation>通道顺序</translation>
    </message>
    <message>
        <source>Writes each picture as a raw 8-bit frame, with the pixels that the simulator takes from it. Mean and scale are not applied.</source>
        <translation>将每张图片写为 8 位裸数据帧，像素与仿真器读到的相同。不应用均值和缩放系数。</translation>
    </message>
    <message>
        <source>Convert pictures for the board</source>
        <translation>转换板端图片</translation>
    </message>
    <message>
        <source>Write into</source>
        <translation>输出到</translation>
    </message>
    <message>
        <source>Planar BGR</source>
        <translation>BGR 平面格式</translation>
    </message>
    <message>
        <source>Planar RGB</source>
        <translation>RGB 平面格式</translation>
    </message>
    <message>
        <source>YUV420SP, V before U</source>
        <translation>YUV420SP，V 在 U 前</translation>
    </message>
    <message>
        <source>YUV422SP, V before U</source>
        <translation>YUV422SP，V 在 U 前</translation>
    </message>
    <message>
        <source>Format</source>
        <translation>格式</translation>
    </message>
    <message>
        <source>Row stride in bytes</source>
        <translation>行跨距（字节）</translation>
    </message>
    <message>
        <source>No padding</source>
        <translation>不填充</translation>
    </message>
    <message>
        <source>Lists (*.txt);;All files (*)</source>
        <translation>列表 (*.txt);;所有文件 (*)</translation>
    </message>
    <message>
        <source>A folder or an image list</source>
        <translation>文件夹或图片列表</translation>
    </message>
    <message>
        <source>Size</source>
        <translation>尺寸</translation>
    </message>
    <message>
        <source>As they are, or width x height: 224x224</source>
        <translation>保持原样，或宽 x 高：224x224</translation>
    </message>
    <message>
        <source>Stretch</source>
        <translation>拉伸</translation>
    </message>
    <message>
        <source>Keep proportions, and crop</source>
        <translation>保持比例并裁剪</translation>
    </message>
    <message>
        <source>Resizing</source>
        <translation>缩放方式</translation>
    </message>
</context>
<context>
    <name>TuningPanel</name>
    <message>
        <source>Use this point</source>
        <translation>使用此方案</translation>
    </message>
    <message>
        <source>Make its layers the job&apos;s 16-bit layers. Undo takes it back.</source>
        <translation>将其中的层设为任务的 16 位层。可以撤销。</translation>
    </message>
    <message>
        <source>Tune</source>
        <translation>调优</translation>
    </message>
    <message>
        <source>Set effort to best and precision to auto, and run</source>
        <translation>将优化力度设为最佳、精度设为 auto，然后运行</translation>
    </message>
    <message>
        <source>Accuracy against latency</source>
        <translation>精度与时延</translation>
    </message>
    <message>
        <source>Steps tried</source>
        <translation>尝试过的步骤</translation>
    </message>
    <message>
        <source>left out</source>
        <translation>未采用</translation>
    </message>
    <message>
        <source>kept</source>
        <translation>已采用</translation>
    </message>
    <message>
        <source>Step</source>
        <translation>步骤</translation>
    </message>
    <message>
        <source>Before</source>
        <translation>之前</translation>
    </message>
    <message>
        <source>After</source>
        <translation>之后</translation>
    </message>
    <message>
        <source>Gain</source>
        <translation>提升</translation>
    </message>
    <message>
        <source>Verdict</source>
        <translation>结论</translation>
    </message>
    <message>
        <source>chosen</source>
        <translation>已选</translation>
    </message>
    <message>
        <source>16-bit layers</source>
        <translation>16 位层</translation>
    </message>
    <message>
        <source>Latency</source>
        <translation>时延</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Effort best tries steps that win accuracy back, and lists them here.</source>
        <translation>最佳优化力度会尝试挽回精度的各个步骤，并列在这里。</translation>
    </message>
    <message>
        <source>No steps were tried</source>
        <translation>未尝试任何步骤</translation>
    </message>
    <message>
        <source>as measured in run {}</source>
        <translation>第 {} 次运行的测量结果</translation>
    </message>
    <message>
        <source>Precision auto measures what 16-bit layers gain and cost on a chip.</source>
        <translation>精度 auto 会测量 16 位层在芯片上的收益和代价。</translation>
    </message>
    <message>
        <source>No points to choose from</source>
        <translation>没有可选的方案</translation>
    </message>
    <message>
        <source>all in 8 bits</source>
        <translation>全部为 8 位</translation>
    </message>
    <message>
        <source>In use</source>
        <translation>使用中</translation>
    </message>
    <message>
        <source>picking a point</source>
        <translation>选择方案</translation>
    </message>
    <message>
        <source>tuning</source>
        <translation>调优</translation>
    </message>
</context>
<context>
    <name>UtilityDialog</name>
    <message>
        <source>Start</source>
        <translation>开始</translation>
    </message>
    <message>
        <source>The same on the command line</source>
        <translation>等效的命令行</translation>
    </message>
    <message>
        <source>Choose a folder</source>
        <translation>选择文件夹</translation>
    </message>
    <message>
        <source>Choose a file</source>
        <translation>选择文件</translation>
    </message>
    <message>
        <source>Stop</source>
        <translation>停止</translation>
    </message>
    <message>
        <source>Close</source>
        <translation>关闭</translation>
    </message>
    <message>
        <source>Starting…</source>
        <translation>正在启动…</translation>
    </message>
    <message>
        <source>{} of {}</source>
        <translation>{} / {}</translation>
    </message>
    <message>
        <source>Done. Pictures: {}.</source>
        <translation>完成。图片数：{}。</translation>
    </message>
    <message>
        <source>Channel means: {}.</source>
        <translation>通道均值：{}。</translation>
    </message>
    <message>
        <source>Stopped.</source>
        <translation>已停止。</translation>
    </message>
</context>
<context>
    <name>Values</name>
    <message>
        <source>Index</source>
        <translation>索引</translation>
    </message>
    <message>
        <source>Float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>What the float model has.</source>
        <translation>浮点模型中的值。</translation>
    </message>
    <message>
        <source>Quantized</source>
        <translation>量化</translation>
    </message>
    <message>
        <source>What the code stands for.</source>
        <translation>码值所表示的值。</translation>
    </message>
    <message>
        <source>Code</source>
        <translation>码值</translation>
    </message>
    <message>
        <source>What the chip stores.</source>
        <translation>芯片存储的值。</translation>
    </message>
    <message>
        <source>Difference</source>
        <translation>差值</translation>
    </message>
    <message>
        <source>Quantized less float.</source>
        <translation>量化值减浮点值。</translation>
    </message>
</context>
<context>
    <name>Views</name>
    <message>
        <source>Go to the largest error in the tensor</source>
        <translation>跳转到张量中误差最大处</translation>
    </message>
    <message>
        <source>Channel</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>There is no float original to compare this with.</source>
        <translation>没有可供对比的浮点原始值。</translation>
    </message>
    <message>
        <source>Maps</source>
        <translation>热力图</translation>
    </message>
    <message>
        <source>Where in a channel the error lies</source>
        <translation>误差位于通道中的何处</translation>
    </message>
    <message>
        <source>Values</source>
        <translation>数值</translation>
    </message>
    <message>
        <source>Every element with its stored code</source>
        <translation>每个元素及其存储的码值</translation>
    </message>
    <message>
        <source>Channels</source>
        <translation>通道</translation>
    </message>
    <message>
        <source>Which channels carry the error</source>
        <translation>误差集中在哪些通道</translation>
    </message>
    <message>
        <source>Ranges</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>Whether one scale suits all channels</source>
        <translation>一个缩放系数是否适合所有通道</translation>
    </message>
    <message>
        <source>Histogram</source>
        <translation>直方图</translation>
    </message>
    <message>
        <source>Scale, zero point and clipping</source>
        <translation>缩放系数、零点和截断</translation>
    </message>
    <message>
        <source>Scatter</source>
        <translation>散点图</translation>
    </message>
    <message>
        <source>Quantized against float values</source>
        <translation>量化值与浮点值的对照</translation>
    </message>
    <message>
        <source>SQNR</source>
        <translation>SQNR</translation>
    </message>
    <message>
        <source>Signal over error. Each 6 dB is worth one bit.</source>
        <translation>信号与误差之比。每 6 dB 相当于 1 位。</translation>
    </message>
    <message>
        <source>Cosine</source>
        <translation>余弦相似度</translation>
    </message>
    <message>
        <source>1 is the same direction. It cannot see a wrong gain.</source>
        <translation>1 表示方向相同。它反映不出增益错误。</translation>
    </message>
    <message>
        <source>Largest error</source>
        <translation>最大误差</translation>
    </message>
    <message>
        <source>Of any element, in real units.</source>
        <translation>取所有元素中的最大者，以实际数值计。</translation>
    </message>
    <message>
        <source>Clipped</source>
        <translation>截断</translation>
    </message>
    <message>
        <source>Float values outside what the codes can hold.</source>
        <translation>超出码值表示范围的浮点值。</translation>
    </message>
    <message>
        <source>scale {}</source>
        <translation>缩放系数 {}</translation>
    </message>
    <message>
        <source>Graph</source>
        <translation>网络图</translation>
    </message>
    <message>
        <source>The layers, before and after conversion</source>
        <translation>转换前后的各层</translation>
    </message>
    <message>
        <source>Results</source>
        <translation>结果</translation>
    </message>
    <message>
        <source>The last run at a glance</source>
        <translation>上次运行的概览</translation>
    </message>
    <message>
        <source>Diagnosis</source>
        <translation>诊断</translation>
    </message>
    <message>
        <source>What costs accuracy, and how to win it back</source>
        <translation>精度损失在哪里，以及如何挽回</translation>
    </message>
    <message>
        <source>Layers</source>
        <translation>层</translation>
    </message>
    <message>
        <source>Each layer&apos;s error, to sort</source>
        <translation>各层误差，可排序</translation>
    </message>
    <message>
        <source>Accuracy</source>
        <translation>精度</translation>
    </message>
    <message>
        <source>Error along the network, runs and tuning</source>
        <translation>沿网络的误差、各次运行和调优</translation>
    </message>
    <message>
        <source>Evaluate</source>
        <translation>评估</translation>
    </message>
    <message>
        <source>Accuracy on the whole test set</source>
        <translation>整个测试集上的精度</translation>
    </message>
    <message>
        <source>Performance</source>
        <translation>性能</translation>
    </message>
    <message>
        <source>Estimated time and memory on the chip</source>
        <translation>在芯片上的耗时和内存估算</translation>
    </message>
    <message>
        <source>Chips</source>
        <translation>芯片</translation>
    </message>
    <message>
        <source>The same network on every chip</source>
        <translation>同一网络在各款芯片上的表现</translation>
    </message>
    <message>
        <source>Sweep</source>
        <translation>批量对比</translation>
    </message>
    <message>
        <source>Every job on many chips and precisions</source>
        <translation>每个任务在多种芯片和精度下的表现</translation>
    </message>
    <message>
        <source>Board</source>
        <translation>板端</translation>
    </message>
    <message>
        <source>A board&apos;s dumps against the simulator</source>
        <translation>板端 dump 与仿真器的比对</translation>
    </message>
    <message>
        <source>Editor</source>
        <translation>编辑器</translation>
    </message>
    <message>
        <source>The prototxt as text. The graph follows it.</source>
        <translation>以文本编辑 prototxt，网络图随之更新。</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>The model, its samples and the chip</source>
        <translation>模型、样本和芯片</translation>
    </message>
</context>
<context>
    <name>WelcomePage</name>
    <message>
        <source>Recent</source>
        <translation>最近打开</translation>
    </message>
    <message>
        <source>Or start with an example: open it, then press F5</source>
        <translation>或从示例开始：打开后按 F5</translation>
    </message>
    <message>
        <source>Drop a model, a vendor config or a RuyiStudio project folder here</source>
        <translation>将模型、厂商配置或 RuyiStudio 项目文件夹拖到此处</translation>
    </message>
    <message>
        <source>See what an embedded NPU will do to your network, layer by layer.</source>
        <translation>逐层查看嵌入式 NPU 对你的网络有何影响。</translation>
    </message>
    <message>
        <source>Asks to download</source>
        <translation>需要下载</translation>
    </message>
    <message>
        <source>Works offline</source>
        <translation>可离线使用</translation>
    </message>
</context>
<context>
    <name>Worker</name>
    <message>
        <source>The worker process stopped unexpectedly, perhaps for lack of memory. Your project is unharmed: try again.</source>
        <translation>工作进程意外退出，可能是内存不足。项目未受影响，请重试。</translation>
    </message>
</context>
<context>
    <name>Workspace</name>
    <message>
        <source>Problems</source>
        <translation>问题</translation>
    </message>
    <message>
        <source>What is wrong with the config or the model</source>
        <translation>配置或模型存在的问题</translation>
    </message>
    <message>
        <source>Log</source>
        <translation>日志</translation>
    </message>
    <message>
        <source>The steps of the last run</source>
        <translation>上次运行的步骤</translation>
    </message>
    <message>
        <source>Settings</source>
        <translation>设置</translation>
    </message>
    <message>
        <source>Project</source>
        <translation>项目</translation>
    </message>
    <message>
        <source>Tensor</source>
        <translation>张量</translation>
    </message>
    <message>
        <source>Problems and log</source>
        <translation>问题和日志</translation>
    </message>
    <message>
        <source>Problems ({})</source>
        <translation>问题 ({})</translation>
    </message>
    <message>
        <source>Settings •</source>
        <translation>设置 •</translation>
    </message>
</context>
<context>
    <name>WriteBackButton</name>
    <message>
        <source>Write to the vendor&apos;s files</source>
        <translation>写入厂商文件</translation>
    </message>
    <message>
        <source>As _hp marks in the prototxt, or as the config&apos;s 16-bit lists</source>
        <translation>写为 prototxt 中的 _hp 标记，或配置文件中的 16 位列表</translation>
    </message>
    <message>
        <source>This job has no NNIE prototxt or TIDL config. An export has the choice.</source>
        <translation>此任务没有 NNIE prototxt 或 TIDL 配置。导出包中会包含这一选择。</translation>
    </message>
    <message>
        <source>Save the project, and write this point&apos;s 16-bit layers into the vendor&apos;s files in place of those that they name now?</source>
        <translation>保存项目，并将此方案的 16 位层写入厂商文件，取代其中现有的层吗？</translation>
    </message>
    <message>
        <source>The job was edited meanwhile, so nothing was written.</source>
        <translation>任务在此期间被修改，因此未写入任何内容。</translation>
    </message>
    <message>
        <source>writing 16-bit layers</source>
        <translation>写入 16 位层</translation>
    </message>
    <message>
        <source>Wrote {}</source>
        <translation>已写入 {}</translation>
    </message>
    <message>
        <source>The weights that effort best fits reach the board only in an export.</source>
        <translation>最佳优化力度拟合出的权重只能通过导出到达板端。</translation>
    </message>
</context>
<context>
    <name>app</name>
    <message>
        <source>NPU Studio met an internal error: {}</source>
        <translation>NPU Studio 发生内部错误：{}</translation>
    </message>
</context>
<context>
    <name>coloring</name>
    <message>
        <source>Refused</source>
        <translation>不支持</translation>
    </message>
</context>
<context>
    <name>exporting</name>
    <message>
        <source>the name must end in .svg or .png</source>
        <translation>文件名必须以 .svg 或 .png 结尾</translation>
    </message>
    <message>
        <source>this graph is too large to read as a PNG: fold its repeats, or use SVG</source>
        <translation>网络图过大，导出为 PNG 无法看清：请折叠重复块，或改用 SVG</translation>
    </message>
</context>
<context>
    <name>marks</name>
    <message>
        <source>{} has only 8 bits</source>
        <translation>{} 只支持 8 位</translation>
    </message>
    <message>
        <source>a range</source>
        <translation>范围</translation>
    </message>
    <message>
        <source>it has no name of its own</source>
        <translation>它没有自己的名称</translation>
    </message>
    <message>
        <source>it is an output already</source>
        <translation>它已经是输出</translation>
    </message>
</context>
<context>
    <name>precision</name>
    <message>
        <source>float</source>
        <translation>浮点</translation>
    </message>
    <message>
        <source>16 bits</source>
        <translation>16 位</translation>
    </message>
    <message>
        <source>16 bits in</source>
        <translation>16 位输入</translation>
    </message>
    <message>
        <source>16 bits out</source>
        <translation>16 位输出</translation>
    </message>
    <message>
        <source>reported</source>
        <translation>已上报</translation>
    </message>
    <message>
        <source>8 bits</source>
        <translation>8 位</translation>
    </message>
</context>
<context>
    <name>text</name>
    <message>
        <source>exact</source>
        <translation>无误差</translation>
    </message>
</context>
</TS>
