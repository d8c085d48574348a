Detection and images:
  npu_iou:
    does: The (M, N) overlaps of ground-truth boxes with boxes, over the union or over the ground truth's area.
    guesses: ["The result is exact. Hardware works in float16 with an epsilon, and gives 0.9961 for equal 10 by 10 boxes."]
  npu_giou:
    does: Generalised IoU of (4, n) pairs of boxes, as (n, 1).
    gradients: [self, gtboxes]
    unsupported: ["Anything but `trans=True`, `is_cross=False` and `mode=0`."]
  npu_diou:
    does: Distance IoU of (4, n) boxes, in pairs or all against all.
    gradients: [self, gtboxes]
    unsupported: &loss ["A gradient with anything but `trans=True`, `is_cross=False` and `mode=0`."]
  _npu_ciou:
    does: Complete IoU, likewise, and with `atan_sub_flag` the angle between the boxes' diagonals.
    gradients: [self, gtboxes]
    unsupported: *loss
    guesses: ["The gradient is that of the whole formula, with no factor held constant.", The angle is the ground truth's less the box's.]
  npu_ciou: {does: Its first result., same_as: _npu_ciou, gradients: [self, gtboxes]}
  npu_rotated_overlaps:
    does: The areas that rotated boxes share. Angles are in degrees.
  npu_rotated_iou:
    does: The IoU of rotated boxes.
    unsupported: ["`mode` 1, `is_cross=False`, `v_threshold` and `e_threshold`."]
  npu_bounding_box_encode:
    does: The normalised deltas from anchors to ground-truth boxes.
  npu_bounding_box_decode:
    does: Applies deltas to boxes, and clamps them to `max_shape`, which has two entries.
  npu_yolo_boxes_encode:
    does: YOLO's encoding of ground-truth boxes against anchors.
    ignored: [performance_mode]
  npu_anchor_response_flags:
    does: Flags the anchors of each cell that holds a box's centre.
  npu_grid_assign_positive:
    does: Assigns flagged boxes to the ground truth that they overlap by more than `pos_iou_thr`.
    guesses: ["Each of the first `num_gts` ground truths then takes its best boxes, as in mmdetection."]
  npu_nms_v4:
    does: Greedy suppression. Returns `max_output_size` indices and how many of them count.
    ignored: [pad_to_max_output_size]
    guesses: [The filler is 0., &strict A box is kept if its score is above one threshold and no overlap is above the other.]
  npu_nms_with_mask:
    does: Greedy suppression, as a mask over the boxes.
    guesses: ["Boxes are taken in the order given, whatever their scores."]
  npu_batch_nms:
    does: Suppression for each image and class. Returns boxes, scores, classes and counts, filled up with zeros.
    unsupported: ["`change_coordinate_frame=True`."]
    guesses:
      - The best `max_total_size` boxes of all classes are kept.
      - With `transpose_box` the boxes are (batch, q, 4, anchors).
      - *strict
  npu_roi_align:
    does: RoIAlign. `roi_end_mode` 0 is torchvision's `aligned=False` and 3 its `aligned=True`.
    unsupported: ["`roi_end_mode` 2."]
    guesses: ["`roi_end_mode` 1 adds 1 to x2 and y2 before scaling."]
  npu_ps_roi_pooling:
    does: Position-sensitive average pooling over regions given as (batch, 5, count).
    gradients: [self]
  npu_ptiou:
    does: The same as `npu_iou`.
    same_as: npu_iou
  npu_roi_alignbk:
    does: The gradient of `npu_roi_align`, whose result's gradient is `self`.
  npu_nms_rotated:
    does: Greedy suppression of rotated boxes, with angles in degrees. Returns the indices and their number.
    unsupported: ["`mode` 1."]
    guesses: [*strict]
    opcheck: The shapes depend on the values.
  npu_rotated_box_encode:
    {does: "The weighted deltas from (B, 5, N) corners and degrees to the ground truth.", guesses: &least [A side counts as 1 at least.]}
  npu_rotated_box_decode: {does: Applies such deltas., guesses: *least}
  npu_sub_sample:
    {does: "Keeps up to `per_images` labels, at most that fraction of them positive and the rest 0. The others become -1.", random: Which are kept.}
  decode_jpeg: {does: "A JPEG file's pixels, as (C, H, W). It needs the system's `libturbojpeg.so.0`."}
  img_to_tensor: {does: Bytes as float32 from 0 to 1.}
  image_normalize: {does: "`(self - mean) / variance` for each of three channels.", guesses: ["`variance` is a standard deviation."]}
  image_normalize_: {does: "The same in place, in the dtype of `self`."}
  crop_and_resize: {does: "TensorFlow's `crop_and_resize`, on (N, C, H, W).", guesses: [Bytes are rounded.]}
