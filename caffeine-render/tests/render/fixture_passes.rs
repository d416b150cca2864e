//! Custom passes for tests, written against the public API only.

use caffeine_ecs::{ChangeSet, Slot};
use caffeine_math::Affine;
use caffeine_render::{wgpu::util::DeviceExt, *};

/// Makes [`MarkerPass`] draw a green 1 m square in its entity's XZ plane.
#[derive(Clone)]
pub(crate) struct Marker;

pub(crate) struct MarkerPass {
    stage: RenderStage,
    markers: ComponentMirror<Marker>,
}

/// A post pass that evaluates a WGSL expression of the scene's `color`.
pub(crate) struct ExpressionPass {
    expression: &'static str,
    pub(crate) is_enabled: bool,
}

impl MarkerPass {
    pub(crate) fn new(stage: RenderStage) -> Self {
        Self { stage, markers: ComponentMirror::default() }
    }
}

impl RenderPass for MarkerPass {
    fn name(&self) -> &'static str {
        "Markers"
    }

    fn stage(&self) -> RenderStage {
        self.stage
    }

    fn watch_components(changes: ChangeSet) -> ChangeSet {
        changes.watch::<Marker>()
    }

    fn apply(&mut self, changes: &ChangeSet) {
        self.markers.apply(changes);
    }

    fn pose(&self, slot: Slot) -> Option<Affine> {
        self.markers.pose(slot)
    }

    fn is_active(&self, _: &FrameInfo) -> bool {
        !self.markers.is_empty()
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        const SOURCE: &str = "
            @group(0) @binding(0) var<uniform> target_from_local: mat4x4f;
            @vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
                return target_from_local * vec4(f32(index & 1u) - 0.5, 0.0, f32(index >> 1u) - 0.5, 1.0);
            }
            @fragment fn fragment() -> @location(0) vec4f { return vec4(0.0, 0.5, 0.0, 1.0); }";
        for (_, _, pose) in self.markers.iter() {
            let matrix = context.target_from_world() * pose.to_matrix();
            let buffer =
                context.device().wgpu().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                    label: None,
                    contents: bytemuck::cast_slice(matrix.as_slice()),
                    usage: wgpu::BufferUsages::UNIFORM,
                });
            draw_quad(context, pass, SOURCE, buffer.as_entire_binding());
        }
    }
}

impl ExpressionPass {
    pub(crate) fn new(expression: &'static str) -> Self {
        Self { expression, is_enabled: true }
    }
}

impl RenderPass for ExpressionPass {
    fn name(&self) -> &'static str {
        self.expression
    }

    fn stage(&self) -> RenderStage {
        RenderStage::Post
    }

    fn is_active(&self, _: &FrameInfo) -> bool {
        self.is_enabled
    }

    fn record(&mut self, context: &mut FrameContext, pass: &mut wgpu::RenderPass) {
        let source = "
            @group(0) @binding(0) var scene_color: texture_2d<f32>;
            @vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
                return vec4(vec2f(vec2(index & 1u, index >> 1u)) * 2.0 - 1.0, 0.0, 1.0);
            }
            @fragment fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
                let color = textureLoad(scene_color, vec2u(position.xy), 0);
                return EXPRESSION;
            }";
        let scene_color = wgpu::BindingResource::TextureView(context.scene_color().unwrap());
        draw_quad(context, pass, &source.replace("EXPRESSION", self.expression), scene_color);
    }
}

/// Draws four vertices with the shader `source`, whose only binding is `resource`.
fn draw_quad(
    context: &mut FrameContext,
    pass: &mut wgpu::RenderPass,
    source: &str,
    resource: wgpu::BindingResource,
) {
    let device = context.device().wgpu();
    let format = context.format();
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(source.into()),
    });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[format.get_color_target(None)],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: format.get_depth_state(true),
        multisample: format.get_multisample_state(),
        multiview_mask: None,
        cache: None,
    });
    let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bind_group, &[]);
    pass.draw(0..4, 0..1);
    context.stats_mut().draw_calls += 1;
}

/// Returns the largest difference between two corresponding bytes of the images.
pub(crate) fn compute_max_difference(first: &Image, second: &Image) -> u8 {
    let coordinates = (0..first.height()).flat_map(|y| (0..first.width()).map(move |x| (x, y)));
    let bytes =
        coordinates.flat_map(|(x, y)| first.pixel(x, y).into_iter().zip(second.pixel(x, y)));
    bytes.map(|(a, b)| a.abs_diff(b)).max().unwrap()
}
