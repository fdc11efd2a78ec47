/* Draco's k-d tree coder for point clouds, at its best compression. */
#include "peer.h"

#include <cmath>
#include <draco/compression/decode.h>
#include <draco/compression/encode.h>
#include <draco/point_cloud/point_cloud_builder.h>

static void encode(void *, const clip_format *format, const float *values, buffer *out) {
    draco::PointCloudBuilder builder;
    builder.Start(static_cast<uint32_t>(format->rows));
    int position = builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    builder.SetAttributeValuesForAllPoints(position, values, 0);
    float step = peer_step(format), farthest = 0;
    for (size_t i = 0; i < 3 * format->rows; i++)
        farthest = std::fmax(farthest, values[i]);
    int bits = static_cast<int>(std::ceil(std::log2(farthest / step + 2)));
    const float origin[3] = {0, 0, 0};
    draco::Encoder encoder;
    encoder.SetAttributeExplicitQuantization(draco::GeometryAttribute::POSITION, bits, 3, origin,
                                             step * static_cast<float>((1 << bits) - 1));
    encoder.SetEncodingMethod(draco::POINT_CLOUD_KD_TREE_ENCODING);
    encoder.SetSpeedOptions(0, 0);
    draco::EncoderBuffer bytes;
    peer_require(encoder.EncodePointCloudToBuffer(*builder.Finalize(false), &bytes).ok() &&
                     buffer_append(out, bytes.data(), bytes.size()),
                 "Draco");
}

static void decode(void *, const clip_format *format, const buffer *frame, float *values) {
    draco::DecoderBuffer bytes;
    bytes.Init(reinterpret_cast<const char *>(frame->data), frame->size);
    auto cloud = draco::Decoder().DecodePointCloudFromBuffer(&bytes);
    peer_require(cloud.ok() && cloud.value()->num_points() == format->rows, "Draco");
    const draco::PointAttribute *position =
        cloud.value()->GetNamedAttribute(draco::GeometryAttribute::POSITION);
    for (uint32_t i = 0; i < format->rows; i++)
        position->GetMappedValue(draco::PointIndex(i), values + size_t{3} * i);
}

const peer DRACO_PEER = {"Draco", true, false, true, nullptr, encode, decode, nullptr};
