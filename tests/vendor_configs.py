"""Small vendor configs, and the files that they name."""

NNIE = """\
# 人脸检测
[prototxt_file]  ./models/net.prototxt
[caffemodel_file] ./models/net.caffemodel
[compile_mode] 0      # 0 - 高速 [1] 高精度
[instruction_name] ./out/net_inst
[image_list] ./list.txt
[image_type] 1
[mean_file] null
[norm_type] 3
"""
SECOND_INPUT = "[image_list] maps.txt\n[image_type] 0\n[mean_file] null\n[norm_type] 0\n"
IMPORT = """\
modelType          = 2
inputNetFile      = "models/net.onnx"  # 模型
outputNetFile      = "out/tidl_net.bin"
outputParamsFile   = "out/tidl_io_"
inDataNorm  = 1
inMean = 123.675 116.28 103.53
inScale = 0.5 0.25 0.125
inWidth  = 24
inHeight = 32 
inNumChannels = 3
inData = list.txt
"""  # noqa: W291
INFERENCE = """\
netBinFile = out/tidl_net.bin
ioConfigFile = out/tidl_io_1.bin
inData = list.txt
outData = out/result.bin
"""
OPTIONS = """\
task_type: classification
preprocess:
  resize: 256   # shorter side
  crop: 224
  reverse_channels: true
session:
  input_mean:
  - 1.0
  - 2.0
  - 3.0
  # options
  runtime_options:
    advanced_options:output_feature_16bit_names_list: 1033, 711,
      712
    advanced_options:params_16bit_names_list: ''
  model_path: models/net.onnx
"""


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def write_config(folder, text, name="job.cfg"):
    """The config, beside empty files for the names that those above hold."""
    touch(folder, "models/net.prototxt", "models/net.caffemodel", "models/net.onnx")
    touch(folder, "list.txt", "maps.txt", name)
    (folder / name).write_bytes(text.encode())
    return folder / name
