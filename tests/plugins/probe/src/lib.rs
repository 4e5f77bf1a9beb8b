use tfwasm_sdk::prelude::*;
pub struct Fly;
impl Api for Fly { fn connect(_: &Value) -> Result<Fly> { Ok(Fly) } }
/// An IP
#[derive(Schema)]
#[tf(resource = "fly_ip", import = "{app},{address}", mirror_by = "app, id", natural_key = "app", timeouts = "create 10m", identity="app, region?")]
pub struct Ip {
    #[tf(replace)]
    app: String,
    #[tf(replace, rename = "type")]
    kind: IpKind,
    #[tf(default = "global", applies_when = "type == v4", equivalence = "case", store="upper", format="cidr")]
    region: String,
    #[tf(computed, key)]
    id: String,
    #[tf(computed)]
    address: IpAddr,
    #[tf(block, optional, computed)]
    b: Option<B>,
    #[tf(block, set, min_items=1)]
    c: Vec<B>,
    #[tf(flatten)]
    d: B,
}
#[derive(Schema)]
pub struct B { #[tf(default = -1, min = -1)] x: i64 }
#[derive(Attribute, Clone, Copy)]
pub enum IpKind { V4, V6, PrivateV6 }
impl Resource for Ip {
    type Api = Fly;
    fn create(_: &Fly, plan: &IpPlan) -> Result<IpKey> { Ok(IpKey { id: Service::new("x").get(path!("/a/{}", plan.app)).fetch()? }) }
    fn read(_: &Fly, _: IpPrior) -> Result<Option<Ip>> { Ok(None) }
    fn delete(_: &Fly, _: IpPrior) -> Result<()> { Ok(()) }
}
impl Update for Ip { fn update(_: &Fly, c: &Change<Ip>) -> Result<()> { if c.changed.d { bail!("x {}", c.plan.kind) } Ok(()) } }
impl LookUp for Ip { fn look_up(_: &Fly, _: &IpPlan) -> Result<Option<IpKey>> { Ok(None) } }
#[derive(Schema)]
#[tf(data_source = "d")]
pub struct D { name: String }
impl DataSource for D { type Api = Fly; fn read(_: &Fly, q: DPlan) -> Result<D> { Ok(D { name: q.name }) } }
tfwasm_sdk::export! { resources: [Ip], data_sources: [Mirror<Ip>, D] }
